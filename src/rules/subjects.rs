//! The names of FineChatBI's subjects: `subjects.csv`, or another kind of spreadsheet.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::Options;
use super::files::{File, Role, Snapshot};
use crate::diagnostics::{Diagnostics, Message, messages};
use crate::tables::is_rounded_number;
use crate::text::{clip, closest};

const MAX_SHOWN_ID_BYTES: usize = 256;
const ID_HEADERS: [&str; 4] = ["id", "主题ID", "subjectId", "sentence.subjectId"];
const NAME_HEADERS: [&str; 7] = [
    "name",
    "主题名称",
    "名称",
    "主题名",
    "主题",
    "subjectName",
    "subject.name",
];

#[derive(Clone, Default)]
pub struct Subjects {
    /// Names by lower-cased id. `None` if there is no table.
    names: Option<HashMap<String, String>>,
    lower_case_names: HashSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Subject {
    pub id: String,
    pub name: Option<String>,
}

impl Subjects {
    /// Where several tables name a subject, the first counts.
    pub(super) fn read(
        snapshot: &Snapshot,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut subjects = Self::default();
        for file in snapshot.files(Role::Subjects) {
            let rows = read_rows(file, options, diagnostics);
            let names = subjects.names.get_or_insert_default();
            for (id, name) in rows {
                subjects
                    .lower_case_names
                    .insert(names.entry(id).or_insert(name).to_lowercase());
            }
        }
        subjects
    }

    pub fn has_table(&self) -> bool {
        self.names.is_some()
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        let name = self.names.as_ref()?.get(&id.trim().to_lowercase())?;
        Some(name)
    }

    /// Returns `None` for a request without a subject.
    pub fn describe(&self, id: Option<&str>) -> Option<Subject> {
        let id = id.filter(|id| !id.trim().is_empty())?;
        Some(Subject {
            id: clip(id, MAX_SHOWN_ID_BYTES).to_owned(),
            name: self.name_of(id).map(str::to_owned),
        })
    }

    /// Resolves a typed id or name to an id. Unknown ASCII text is taken as an id, and other unknown text as a typo.
    pub fn id_of<'s>(&'s self, typed: &'s str) -> Result<&'s str, Message> {
        let typed = typed.trim();
        let mut all = self.names.iter().flatten();
        let mut next_named = || all.find(|(_, name)| name.to_lowercase() == typed.to_lowercase());
        match (next_named(), next_named()) {
            _ if self.name_of(typed).is_some() => Ok(typed),
            (Some((id, _)), None) => Ok(id),
            (Some(_), Some(_)) => Err(messages::ambiguous_subject(typed)),
            _ if !typed.is_empty() && typed.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(typed)
            }
            _ => {
                let help = self.help_with_unknown_name(typed);
                Err(messages::unknown_subject(
                    typed,
                    help.unwrap_or_else(messages::name_the_subject),
                ))
            }
        }
    }

    /// Like [`Self::id_of`], but returns unknown text unchanged: it may be an id that only the traffic has.
    pub fn id_or_as_typed<'s>(&'s self, typed: &'s str) -> &'s str {
        match self.has_name(typed.trim()) {
            true => self.id_of(typed).unwrap_or(typed),
            false => typed,
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.lower_case_names.contains(&name.to_lowercase())
    }

    /// Help for an unknown subject name, or `None` if a subject has this name.
    pub fn help_with_unknown_name(&self, name: &str) -> Option<Message> {
        if self.has_name(name) {
            return None;
        }
        Some(match closest(name, self.names()) {
            Some(name) => messages::did_you_mean(name),
            None if self.has_table() => messages::name_the_subject(),
            None => messages::add_subjects_table(),
        })
    }

    /// The ids, lower-cased.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.names.iter().flat_map(HashMap::keys)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.iter().flat_map(HashMap::values)
    }
}

impl Subject {
    /// The name to display, or else the id.
    pub fn label(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.id)
    }
}

fn read_rows(file: &File, options: &Options, faults: &mut Diagnostics) -> HashMap<String, String> {
    let mut names = HashMap::<String, String>::default();
    options.table(file).read_columns(
        &file.bytes[..],
        &[&ID_HEADERS, &NAME_HEADERS],
        faults,
        |_, cells| {
            let (id, name) = (cells[0], cells[1]);
            if id.is_empty() || name.is_empty() {
                return Err(messages::subject_needs_both());
            }
            if is_rounded_number(id) {
                return Err(messages::id_is_rounded(id));
            }
            // A name that is wrapped in its cell is one name.
            let name = &name.replace(['\r', '\n'], "");
            if id.contains('\n') {
                return Err(messages::id_has_line_break());
            }
            let first = names
                .entry(id.to_lowercase())
                .or_insert_with(|| name.to_owned());
            if first != name {
                return Err(messages::subject_named_twice(id, first.as_str()));
            }
            Ok(())
        },
    );
    names
}
