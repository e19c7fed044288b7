//! Reads the type out of a chat completion.

use super::Failure;
use crate::protocol::QueryType;
use crate::question::NoAnswer;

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
