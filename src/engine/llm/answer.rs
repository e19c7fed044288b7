//! Reads the type out of a chat completion.

use super::Failure;
use crate::protocol::QueryType;
use crate::question::{Label, NoAnswer};

const CUT_OFF: &str = "the reply was cut off at the token limit; switch thinking off in llm.extra_body, or raise @setTokens";

pub fn read(reply: &[u8]) -> Result<QueryType, Failure> {
    let reply: serde_json::Value =
        serde_json::from_slice(reply).map_err(|_| NoAnswer::Malformed)?;
    let message = reply
        .pointer("/choices/0/message")
        .ok_or(NoAnswer::Malformed)?;
    // It is null where a model spent all its tokens on thinking.
    let content = message["content"].as_str().unwrap_or_default();
    if reply["choices"][0]["finish_reason"] == "length" {
        // An unfinished thought may name a type that it was about to reject.
        return type_alone(after_thought(content))
            .ok_or_else(|| Failure::new(NoAnswer::NoType, CUT_OFF));
    }
    Ok(query_type(content)?)
}

/// `none` counts only if it stands alone, since it is an ordinary word too.
pub fn read_label(reply: &[u8]) -> Result<Label, Failure> {
    let json: serde_json::Value = serde_json::from_slice(reply).unwrap_or_default();
    let content = json["choices"][0]["message"]["content"].as_str();
    let word =
        after_thought(content.unwrap_or_default()).trim_matches(|c: char| !c.is_alphanumeric());
    if word.eq_ignore_ascii_case(Label::NONE_NAME) || word == Label::NONE_UI_NAME {
        return Ok(Label::None);
    }
    read(reply).map(Label::Type)
}

fn after_thought(content: &str) -> &str {
    content.rsplit("</think>").next().unwrap_or(content)
}

fn type_alone(answer: &str) -> Option<QueryType> {
    QueryType::from_typed(answer.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// The one type that the text names after any `</think>`.
fn query_type(content: &str) -> Result<QueryType, NoAnswer> {
    let answer = after_thought(content);
    if answer.contains("<think>") {
        return Err(NoAnswer::NoType);
    }
    if let Some(alone) = type_alone(answer) {
        return Ok(alone);
    }
    // Within a sentence the spelling must be exact, since "knowledge" is also an ordinary word.
    let clauses = answer.split(|c| ",.;!\n，。；！".contains(c));
    let affirmed: Vec<_> = clauses.filter(|clause| !is_negated(clause)).collect();
    let mut named = QueryType::ALL.into_iter().filter(|kind| {
        let names_it = |clause: &&str| {
            clause.contains(kind.ui_name()) || words(clause).any(|word| word == kind.name())
        };
        affirmed.iter().any(names_it)
    });
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only),
        (Some(_), Some(_)) => Err(NoAnswer::SeveralTypes),
        (None, _) => Err(NoAnswer::NoType),
    }
}

fn words(clause: &str) -> impl Iterator<Item = &str> {
    clause.split(|c: char| !c.is_ascii_alphabetic())
}

/// A type in such a clause, as in 这不是问知识, may be the one that is ruled out.
fn is_negated(clause: &str) -> bool {
    let is_negation = |word: &str| {
        ["not", "no", "never", "neither", "nor", "cannot"]
            .iter()
            .any(|one| word.eq_ignore_ascii_case(one))
    };
    ["不", "非", "没", "无", "排除", "n't", "n’t"]
        .iter()
        .any(|sign| clause.contains(sign))
        || words(clause).any(is_negation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_one_type_is_accepted() {
        for (content, expected) in [
            ("**knowledge**.", Ok(QueryType::Knowledge)),
            ("答案：问思路", Ok(QueryType::AnalysisBreak)),
            (
                "To my knowledge it is DataQuery (问数据)",
                Ok(QueryType::DataQuery),
            ),
            (
                "<think>Knowledge or DataQuery?</think>\nAnalysisBreak",
                Ok(QueryType::AnalysisBreak),
            ),
            ("<think>It could be Knowledge", Err(NoAnswer::NoType)),
            ("这不是问知识", Err(NoAnswer::NoType)),
            ("It isn't Knowledge.", Err(NoAnswer::NoType)),
            ("问知识不合适，应该是问数据", Ok(QueryType::DataQuery)),
            ("KnowledgeBase", Err(NoAnswer::NoType)),
            ("DataQuery或问知识", Err(NoAnswer::SeveralTypes)),
        ] {
            assert_eq!(query_type(content), expected, "{content}");
        }
    }
}
