//! `intentgate user`

use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::{Common, site};
use crate::credentials::{check_name, check_password, hash_password, random_key};
use crate::diagnostics::{Message, messages};
use crate::rules::Subjects;
use crate::settings::Settings;
use crate::store::{Account, Permission, Store, SubjectScope, TrailAction};
use crate::text::read_text;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account, or give one a new password. It prints the password unless given one
    Add(Add),
    /// Change an account's role or subjects, and keep its password
    Set(Grant),
    /// Delete an account, which signs its user out
    Remove { name: String },
    /// List the accounts
    List,
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    grant: Grant,
    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,
    /// Give it none: only the proxy that sets admin.user_header signs this user in
    #[arg(long, conflicts_with = "password_stdin")]
    no_password: bool,
}

/// What isn't named stays as it is. A new account is a viewer of all subjects.
#[derive(clap::Args)]
pub struct Grant {
    /// A user's name, or @GROUP for the members of a group in admin.groups_header
    name: String,
    /// Let this user publish, undo and approve edits, and mark audits
    #[arg(long)]
    editor: bool,
    /// Let this user only look
    #[arg(long, conflicts_with = "editor")]
    viewer: bool,
    /// Limit this user to a subject, by its id or its name; repeat it for several
    #[arg(long, value_name = "SUBJECT")]
    subject: Vec<String>,
    /// Lift that limit
    #[arg(long, conflicts_with = "subject")]
    all_subjects: bool,
}

enum Password {
    /// Keep the password. The account must exist.
    Kept,
    /// Set the password's hash, or with `None` remove the password.
    New(Option<String>),
}

pub fn run(command: &Command, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?;
    let store = site::open_store(&settings, common)?;
    match command {
        Command::Add(args) => add(args, &store, &settings, common)?,
        Command::Set(grant) => common.say(&grant.save(&Password::Kept, &store, &settings)?)?,
        Command::Remove { name } => {
            let entry = site::trail_entry(TrailAction::Account).with("name", name);
            let is_removed = store.write(|transaction| {
                let is_removed = transaction.remove_account(name)?;
                if is_removed {
                    transaction.remove_draft(name)?;
                    transaction.remove_upload(name)?;
                    transaction.remove_reservations(name)?;
                    transaction.add_to_trail(&entry.with("removed", true))?;
                }
                Ok(is_removed)
            })?;
            ensure!(is_removed, messages::no_such_user(name));
            common.say(&messages::user_removed(name))?;
        }
        Command::List => {
            let accounts = store.read(|transaction| transaction.accounts())?;
            if accounts.is_empty() {
                eprintln!("{}", messages::no_users().text(common.lang));
            }
            let subjects = site::subjects(&settings).unwrap_or_default();
            for (name, account) in accounts {
                common.say(&describe(&name, &account, &subjects))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(args: &Add, store: &Store, settings: &Settings, common: &Common) -> Result<()> {
    let is_group = check_name(&args.grant.name)?.starts_with(Account::GROUP_SIGN);
    ensure!(
        !(is_group && args.password_stdin),
        messages::group_has_no_password()
    );
    let password = if args.password_stdin {
        Some(read_password()?)
    } else if args.no_password || is_group {
        None
    } else {
        Some(random_key::<12>()?)
    };
    let hash = password.as_deref().map(hash_password).transpose()?;
    common.say(&args.grant.save(&Password::New(hash), store, settings)?)?;
    if let Some(password) = password.filter(|_| !args.password_stdin) {
        common.say(&messages::first_password(password))?;
    }
    Ok(())
}

fn read_password() -> Result<String> {
    let text = read_text(io::stdin().lock().take(4096))?;
    let password = text.trim_end_matches(['\r', '\n']);
    check_password(password)?;
    Ok(password.to_owned())
}

impl Grant {
    /// Creates or updates the account, and returns its description.
    fn save(&self, password: &Password, store: &Store, settings: &Settings) -> Result<Message> {
        let name = check_name(&self.name)?;
        let mut names = Subjects::default();
        let mut subjects = self.all_subjects.then_some(SubjectScope::ALL);
        if !self.subject.is_empty() {
            names = site::subjects(settings)?;
            let ids = self.subject.iter().map(|subject| names.id_of(subject));
            subjects = Some(SubjectScope::only(ids.collect::<Result<Vec<_>, _>>()?));
        }
        let saved = store.write(|transaction| {
            let mut account = match (transaction.account(name)?, password) {
                (Some(account), _) => account,
                (None, Password::Kept) => return Ok(None),
                (None, Password::New(_)) => Account {
                    role: Permission::Viewer,
                    password: None,
                    subjects: SubjectScope::ALL,
                },
            };
            if self.editor {
                account.role = Permission::Editor;
            } else if self.viewer {
                account.role = Permission::Viewer;
            }
            account.subjects = subjects.unwrap_or(account.subjects);
            let mut entry = site::trail_entry(TrailAction::Account).about_account(name, &account);
            if let Password::New(hash) = password {
                account.password.clone_from(hash);
                entry = entry.with("password", hash.as_ref().map_or("none", |_| "new"));
            }
            transaction.set_account(name, &account)?;
            transaction.add_to_trail(&entry)?;
            Ok(Some(account))
        })?;
        let account = saved.ok_or_else(|| messages::no_such_user(name))?;
        Ok(describe(name, &account, &names))
    }
}

fn describe(name: &str, account: &Account, subjects: &Subjects) -> Message {
    let role = match account.role {
        Permission::Editor => messages::is_an_editor(name),
        Permission::Viewer => messages::is_a_viewer(name),
    };
    let Some(ids) = account.subjects.ids() else {
        return role;
    };
    let describe = |id: &String| match subjects.name_of(id) {
        Some(name) => format!("{name} ({id})"),
        None => id.clone(),
    };
    messages::only_in_subjects(role, Vec::from_iter(ids.iter().map(describe)).join(", "))
}
