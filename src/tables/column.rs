//! What a table's headers mean.

use crate::diagnostics::{Message, messages};
use crate::question::Name;
use crate::template::Kind;
use crate::text::{clip, closest, fold};

/// The limit on recognised columns. Unknown ones don't count.
pub const MAX_COLUMNS_READ: usize = 256;
const MAX_HEADER_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Query,
    Expected,
    Incoming,
    Previous,
    /// Which of the row's circumstances an example is limited to.
    Only,
    /// Whether the label is an LLM's, and not a person's.
    ByLlm,
    /// A whole request, in JSON Lines.
    Request,
    /// Our own decision, in a table that we exported. It isn't a label, and sets nothing.
    RoutedTo,
    Sets(Name, Kind),
}

const HEADERS: [(&str, Column); 16] = [
    ("query", Column::Query),
    ("question", Column::Query),
    ("问题", Column::Query),
    ("expected", Column::Expected),
    ("label", Column::Expected),
    ("type", Column::Expected),
    ("类型", Column::Expected),
    ("incoming", Column::Incoming),
    ("query_type", Column::Incoming),
    ("原类型", Column::Incoming),
    ("previous", Column::Previous),
    ("上一轮", Column::Previous),
    ("only", Column::Only),
    ("仅限", Column::Only),
    ("byllm", Column::ByLlm),
    ("request", Column::Request),
];

/// Aliases that people write, and the headers of FineChatBI's own export. They are folded, without spaces or `_`.
const USUAL_HEADERS: [(&str, &str); 8] = [
    (
        "query",
        "查询语句 问句 提问 用户问题 用户提问 问题内容 问题描述 问法 text utterance",
    ),
    (
        "expected",
        "问题类型 分类 问题分类 类别 标签 意图 标注 正确类型 期望类型 预期类型 应为 模式 intent category class",
    ),
    ("incoming", "查询类型 用户所选 原模式"),
    ("previous", "上一轮类型 上轮类型"),
    ("only", "仅限于 限定 限于 生效范围"),
    ("sentence.subjectId", "主题id subjectid"),
    ("subject.name", "主题名称 subjectname"),
    (
        "sessionId",
        "会话 会话id 会话编号 对话 对话id 对话编号 sessionid session conversation conversationid",
    ),
];

/// Headers of columns meant for human readers, which are ignored without a warning.
const FOR_PEOPLE: &str = "查询时间 querytime 时间 time 序号 编号 备注 \
    routedto confidence count decidedby markedby markedat checkedby";

impl Column {
    pub fn named(header: &str) -> Option<Self> {
        let header = fold(header);
        let header = header.trim().trim_matches(['\u{feff}', '\u{200b}']);
        if let Some((_, column)) = HEADERS.iter().find(|(name, _)| *name == header) {
            return Some(column.clone());
        }
        Some(
            match Name::parse(&header.replace("query type", "querytype"))? {
                (Name::Question, _) => Self::Query,
                (Name::QueryType, _) => Self::Incoming,
                (Name::Result(0), _) => Self::Previous,
                (Name::Decided, _) => return None,
                (name, kind) => Self::Sets(name, kind),
            },
        )
    }

    /// What a header that isn't a column's [name](Self::named) is likely to mean.
    pub fn guessed(header: &str) -> Option<Self> {
        let of_one_word = |word: &str| {
            let word = plain_header(word);
            if word == "routedto" {
                return Some(Self::RoutedTo);
            }
            let mut usual = USUAL_HEADERS.iter();
            let found = usual.find(|(_, headers)| headers.split(' ').any(|one| one == word));
            Self::named(found.map_or(&word, |(name, _)| name))
        };
        if let Some(column) = of_one_word(header) {
            return Some(column);
        }
        // Such as `问题 / query`.
        let (first, second) = header.trim().split_once(['/', '\n', ' '])?;
        of_one_word(first).filter(|column| {
            of_one_word(second.trim_start_matches(['/', ' '])).as_ref() == Some(column)
        })
    }
}

/// Normalises a header: folded, without spaces and annotations such as `（必填）` and `*`.
pub fn plain_header(header: &str) -> String {
    let mut header = fold(clip(header, MAX_HEADER_BYTES));
    header.truncate(header.find(['(', '[', '【']).unwrap_or(header.len()));
    header.retain(|c| !c.is_whitespace() && !"*:_".contains(c));
    header
}

pub fn is_for_people(header: &str) -> bool {
    let header = plain_header(header);
    FOR_PEOPLE.split(' ').any(|known| known == header)
}

/// Help for an unknown header.
pub fn advice(header: &str) -> Message {
    let known = HEADERS
        .iter()
        .map(|(name, _)| (*name).to_owned())
        .chain(Name::spellings());
    match closest(header, known) {
        Some(name) => messages::did_you_mean(name),
        None => messages::columns_of_a_test(),
    }
}

/// Fails if two headers mean the same, since either could be the one that was meant.
pub fn require_distinct<'c>(
    headers: impl IntoIterator<Item = (&'c Column, &'c str)>,
) -> Result<(), Message> {
    let mut seen: Vec<(&Column, &str)> = Vec::new();
    for (column, header) in headers {
        if let Some((_, first)) = seen.iter().find(|(earlier, _)| *earlier == column) {
            return Err(messages::two_names_for_column(first, header));
        }
        if seen.len() == MAX_COLUMNS_READ {
            return Err(messages::too_many_columns(MAX_COLUMNS_READ));
        }
        seen.push((column, header));
    }
    Ok(())
}
