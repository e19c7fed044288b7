//! What one rule set's files may read and write.

use super::lists::Lists;
use super::{Output, Subjects};
use crate::diagnostics::{Message, messages};
use crate::protocol::QueryType;
use crate::question::{Label, Marker, Name, type_synonym};
use crate::template::{Kind, Outputs, Unknown, Vocabulary};
use crate::text::closest;

#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub lists: &'a Lists,
    pub subjects: &'a Subjects,
    /// The names that `[headers]` maps.
    pub headers: &'a [String],
    pub file: FileKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Rule,
    After,
    Prompt,
}

impl Names<'_> {
    fn name_alone(&self, typed: &str) -> Result<Name, Unknown> {
        self.name(typed).map(|(name, _)| name)
    }

    /// The `marker.*` name that a header fills, which a prompt writes in lower case.
    fn custom_marker(&self, typed: &str) -> Option<Name> {
        if typed != typed.to_lowercase() {
            return None;
        }
        let (name, _) = Name::parse(&format!("marker.{typed}"))?;
        matches!(&name, Name::Header(header) if self.headers.contains(header)).then_some(name)
    }
}

impl Vocabulary for Names<'_> {
    type Name = Name;

    fn name(&self, typed: &str) -> Result<(Name, Kind), Unknown> {
        if let Some(list) = typed.to_lowercase().strip_prefix("list.") {
            self.list(list).ok_or(Unknown::Name)?;
            return Ok((Name::List(list.to_owned()), Kind::List));
        }
        let (name, kind) = Name::parse(typed).ok_or(Unknown::Name)?;
        match &name {
            Name::LlmType if self.file == FileKind::Prompt => {
                Err(Unknown::Forbidden(messages::llm_type_is_the_answer()))
            }
            Name::Decided if self.file != FileKind::After => {
                Err(Unknown::Unsupplied(messages::decided_only_after()))
            }
            Name::SubjectName if !self.subjects.has_table() => {
                Err(Unknown::Unsupplied(messages::add_subjects_table()))
            }
            Name::Header(header) if !self.headers.contains(header) => {
                let help = match closest(typed, self.suggestions()) {
                    Some(name) => messages::did_you_mean(name),
                    None => messages::map_a_header(typed),
                };
                Err(Unknown::Unsupplied(help))
            }
            _ => Ok((name, kind)),
        }
    }

    fn marker(&self, typed: &str) -> Result<Name, Unknown> {
        match Marker::of(typed) {
            Marker::Bitrix(Some(name)) => Ok(name),
            Marker::Bitrix(None) => Ok(self.custom_marker(typed).unwrap_or(Name::Absent)),
            Marker::User => Ok(Name::Absent),
            Marker::Author | Marker::Added(_) => self.name_alone(typed),
            Marker::Custom => self.custom_marker(typed).ok_or(Unknown::Name),
        }
    }

    fn list(&self, name: &str) -> Option<&[String]> {
        self.lists.get(name).map(Vec::as_slice)
    }

    fn suggestions(&self) -> Vec<String> {
        let mut names: Vec<_> = Name::spellings().collect();
        names.extend(self.lists.keys().map(|name| format!("list.{name}")));
        names.extend_from_slice(self.headers);
        names
    }

    fn translation(&self, typed: &str) -> Option<&'static str> {
        match typed {
            "问题" | "問題" | "提问" | "问句" => Some("question"),
            "措辞" => Some("wording"),
            "主题" | "主題" | "主题名称" => Some("subject.name"),
            "模式" | "类型" => Some("queryType"),
            _ => None,
        }
    }

    fn why_never_equal(&self, name: &Name, literal: &str) -> Option<Message> {
        if *name != Name::SubjectName {
            return None;
        }
        self.subjects.help_with_unknown_name(literal)
    }

    fn synonym(&self, literal: &str) -> Option<&'static str> {
        type_synonym(literal)
    }
}

impl Outputs for Names<'_> {
    type Output = Output;

    const OUTPUTS: &'static [(&'static str, Output)] = &[
        ("DataQuery", Output::Type(QueryType::DataQuery)),
        ("AnalysisBreak", Output::Type(QueryType::AnalysisBreak)),
        ("Knowledge", Output::Type(QueryType::Knowledge)),
        ("问数据", Output::Type(QueryType::DataQuery)),
        ("问思路", Output::Type(QueryType::AnalysisBreak)),
        ("问知识", Output::Type(QueryType::Knowledge)),
        (Label::NONE_NAME, Output::None),
        (Label::NONE_UI_NAME, Output::None),
        ("{queryType}", Output::Marker(&Name::QueryType)),
        ("{current_result0}", Output::Marker(&Name::Result(0))),
        ("{current_result1}", Output::Marker(&Name::Result(1))),
        ("{current_result2}", Output::Marker(&Name::Result(2))),
        ("{repeat.type}", Output::Marker(&Name::RepeatType)),
        ("{example.type}", Output::Marker(&Name::ExampleType)),
        ("{guess.type}", Output::Marker(&Name::GuessType)),
        ("{llm.type}", Output::Marker(&Name::LlmType)),
    ];

    fn always_writes(output: &Output) -> bool {
        matches!(
            output,
            Output::Type(_) | Output::None | Output::Marker(Name::QueryType)
        )
    }
}
