//! Reading the audit trail.

use axum::Json;
use serde::Serialize;

use super::Reply;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::store::{TrailEntry, TrailFilter};

const PAGE_LENGTH: usize = 100;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Trail {
    entries: Vec<TrailEntry>,
    next: Option<i64>,
}

pub async fn list(call: Call, Query(filter): Query<TrailFilter>) -> Reply<Trail> {
    call.record_listing("trail")?;
    let store = &call.service().store;
    let mut entries =
        store.read(|transaction| transaction.trail(&filter, PAGE_LENGTH as i64 + 1))?;
    let has_more = entries.len() > PAGE_LENGTH;
    entries.truncate(PAGE_LENGTH);
    let next = entries.last().map(|oldest| oldest.id).filter(|_| has_more);
    Ok(Json(Trail { entries, next }))
}
