//! Reads the type out of a chat completion.

use crate::protocol::QueryType;
use crate::question::NoAnswer;

/// The text of the first choice. It is null where a model spent all its tokens on thinking.
pub fn content(reply: &[u8]) -> Result<String, NoAnswer> {
    let reply: serde_json::Value =
        serde_json::from_slice(reply).map_err(|_| NoAnswer::Malformed)?;
    let message = reply
        .pointer("/choices/0/message")
        .ok_or(NoAnswer::Malformed)?;
    Ok(message["content"].as_str().unwrap_or_default().to_owned())
}

/// The one type that the text names after any `</think>`.
pub fn query_type(content: &str) -> Result<QueryType, NoAnswer> {
    let answer = content.rsplit("</think>").next().unwrap_or(content);
    if answer.contains("<think>") {
        return Err(NoAnswer::NoType);
    }
    if let Some(alone) = QueryType::from_typed(answer.trim_matches(|c: char| !c.is_alphanumeric()))
    {
        return Ok(alone);
    }
    // Within a sentence the spelling must be exact, since "knowledge" is also an ordinary word.
    let mut named = QueryType::ALL.into_iter().filter(|kind| {
        answer.contains(kind.ui_name())
            || answer
                .split(|c: char| !c.is_ascii_alphabetic())
                .any(|word| word == kind.name())
    });
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only),
        (Some(_), Some(_)) => Err(NoAnswer::SeveralTypes),
        (None, _) => Err(NoAnswer::NoType),
    }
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
            ("KnowledgeBase", Err(NoAnswer::NoType)),
            ("DataQuery或问知识", Err(NoAnswer::SeveralTypes)),
        ] {
            assert_eq!(query_type(content), expected, "{content}");
        }
    }
}
