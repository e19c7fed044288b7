//! The body of a preprocessing reply, which always has the same three keys.

use bytes::Bytes;

use super::{Incoming, QueryType};

pub fn success(kind: QueryType) -> Bytes {
    Bytes::from_static(match kind {
        QueryType::DataQuery => br#"{"code":200,"data":"DataQuery","errorMsg":null}"#,
        QueryType::AnalysisBreak => br#"{"code":200,"data":"AnalysisBreak","errorMsg":null}"#,
        QueryType::Knowledge => br#"{"code":200,"data":"Knowledge","errorMsg":null}"#,
    })
}

/// Succeeds with the mode that the request came with, known to us or not.
pub fn echo(incoming: &Incoming) -> Bytes {
    match incoming {
        Incoming::Absent => success(QueryType::default()),
        Incoming::Known(kind) => success(*kind),
        Incoming::Unknown(json) => {
            format!(r#"{{"code":200,"data":{json},"errorMsg":null}}"#).into()
        }
    }
}

pub fn failure(code: u16, message: &str) -> Bytes {
    format!(
        r#"{{"code":{code},"data":null,"errorMsg":{}}}"#,
        serde_json::Value::from(message)
    )
    .into()
}
