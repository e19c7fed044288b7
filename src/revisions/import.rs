//! Decides which of an import's items to apply, and who their authors are.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::draft::mark_key;
use super::{Content, Draft, Error, Result, Route, merge};
use crate::diagnostics::messages;
use crate::rules::{Mark, ParsedExample};
use crate::store::{Blob, Key, Kind};
use crate::text::Masker;

/// An item's author and time.
type Signature<'s> = (&'s Option<String>, &'s Option<String>);

/// What to do with an imported item, given the live item with the same key.
enum ImportAction {
    /// Import the item under its own author.
    Signed,
    /// Import the item under the importer's name: it has no author, or was edited without a new time, as in Excel.
    Unsigned,
    /// Skip the item, since a newer live one contradicts it.
    Outdated,
}

impl ImportAction {
    /// `contradicted` is the signature of the live item with the same key, if that item disagrees.
    fn of(imported: Signature<'_>, contradicted: Option<Signature<'_>>) -> Self {
        let time = |(_, time): Signature<'_>| time.as_ref()?.parse::<Timestamp>().ok();
        let times = time(imported).zip(contradicted.and_then(time));
        match times {
            Some((own, other)) if own < other => Self::Outdated,
            Some((own, other))
                if own == other && contradicted.is_some_and(|(by, _)| by == imported.0) =>
            {
                Self::Unsigned
            }
            _ if imported.0.is_none() => Self::Unsigned,
            _ => Self::Signed,
        }
    }
}

/// Returns the draft to publish, and the number of items skipped as outdated. An imported file replaces the live one,
/// except that a list's lines are added to it.
pub(super) fn draft_of_import(
    imported: &Draft,
    serving: &Content,
    masker: &Arc<Masker>,
    importer: &str,
    now: Timestamp,
) -> Result<(Draft, usize)> {
    let importers = (Some(importer.to_owned()), Some(format!("{now:.0}")));
    let mut draft = Draft {
        files: imported.files.clone(),
        subjects: imported.subjects.clone(),
        ..Draft::default()
    };
    let mut outdated = 0;
    for file in draft
        .files
        .iter_mut()
        .filter(|file| !merge::is_list(&file.name))
    {
        file.base = serving
            .get(&Key::new(Kind::File, &file.name))
            .map(Blob::version);
    }

    let mut labels = BTreeMap::new();
    for mut mark in imported.marks.iter().cloned() {
        mark.mask(masker);
        let key = mark_key(&ParsedExample::new(
            mark.row().map_err(Error::Invalid)?,
            masker,
        ));
        let known = serving
            .item::<Mark>(&key)
            .filter(|known| known.expected != mark.expected);
        if *labels.entry(key).or_insert(mark.expected) != mark.expected {
            return Err(Error::Invalid(messages::marked_twice(
                mark.question().escape_debug().to_string(),
            )));
        }
        let contradicted = known
            .as_ref()
            .map(|known| (&known.marked_by, &known.marked_at));
        match ImportAction::of((&mark.marked_by, &mark.marked_at), contradicted) {
            ImportAction::Signed => {}
            ImportAction::Unsigned => (mark.marked_by, mark.marked_at) = importers.clone(),
            ImportAction::Outdated => {
                outdated += 1;
                continue;
            }
        }
        draft.marks.push(mark);
    }

    for mut route in imported.routes.iter().cloned() {
        let known = serving.item::<Route>(&route.key());
        if known.as_ref().is_some_and(|known| known.kind == route.kind) {
            continue;
        }
        let contradicted = known
            .as_ref()
            .map(|known| (&known.marked_by, &known.marked_at));
        match ImportAction::of((&route.marked_by, &route.marked_at), contradicted) {
            ImportAction::Signed => {}
            ImportAction::Unsigned => (route.marked_by, route.marked_at) = importers.clone(),
            ImportAction::Outdated => {
                outdated += 1;
                continue;
            }
        }
        draft.routes.push(route);
    }
    Ok((draft, outdated))
}
