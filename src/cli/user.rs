//! `intentgate user`

use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::{Common, site};
use crate::diagnostics::{Message, messages};
use crate::store::{Account, Permission, Store};
use crate::text::read_text;

const MAX_NAME_CHARS: usize = 64;
const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=256;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account, or replace its role and password. It prints a new password unless given one
    Add(Add),
    /// Delete an account, which signs its user out
    Remove { name: String },
    /// List the accounts
    List,
}

#[derive(clap::Args)]
pub struct Add {
    name: String,
    /// Let this user publish, undo and approve edits, and mark audits
    #[arg(long)]
    editor: bool,
    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,
    /// Give it none: only the proxy that sets admin.user_header signs this user in
    #[arg(long, conflicts_with = "password_stdin")]
    no_password: bool,
}

pub fn run(command: &Command, common: &Common) -> Result<ExitCode> {
    let store = site::open_store(&common.settings()?, common)?;
    match command {
        Command::Add(args) => add(args, &store, common)?,
        Command::Remove { name } => {
            if !store.write(|transaction| transaction.remove_account(name))? {
                return Err(common.error(&messages::no_such_user(name)));
            }
            common.say(&messages::user_removed(name))?;
        }
        Command::List => {
            let accounts = store.read(|transaction| transaction.accounts())?;
            if accounts.is_empty() {
                eprintln!("{}", messages::no_users().text(common.lang));
            }
            for (name, account) in accounts {
                common.say(&describe(&name, account.role))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(args: &Add, store: &Store, common: &Common) -> Result<()> {
    let name = args.name.trim();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(common.error(&messages::bad_user_name(MAX_NAME_CHARS)));
    }
    let password = if args.password_stdin {
        Some(read_password(common)?)
    } else if args.no_password {
        None
    } else {
        Some(BASE64_URL_SAFE_NO_PAD.encode(Account::random_bytes::<12>()?))
    };
    let role = if args.editor {
        Permission::Editor
    } else {
        Permission::Viewer
    };
    let account = Account::new(role, password.as_deref())?;
    store.write(|transaction| transaction.set_account(name, &account))?;
    common.say(&describe(name, role))?;
    if let Some(password) = password.filter(|_| !args.password_stdin) {
        common.say(&messages::first_password(password))?;
    }
    Ok(())
}

fn read_password(common: &Common) -> Result<String> {
    let text = read_text(io::stdin().lock().take(4096))?;
    let password = text.trim_end_matches(['\r', '\n']);
    if !PASSWORD_CHARS.contains(&password.chars().count()) || password.contains(char::is_control) {
        return Err(common.error(&messages::bad_password(
            PASSWORD_CHARS.start(),
            PASSWORD_CHARS.end(),
        )));
    }
    Ok(password.to_owned())
}

fn describe(name: &str, role: Permission) -> Message {
    match role {
        Permission::Editor => messages::is_an_editor(name),
        Permission::Viewer => messages::is_a_viewer(name),
    }
}
