//! A three-way merge in which only edits to the same lines conflict. Plain diff3 also conflicts on adjacent lines, and
//! on two insertions at one place, such as a file's end.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// After this the diff is coarser, which can only make more lines conflict.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The merged text twice, with every conflict resolved for one side or the other.
#[derive(Debug, Default, PartialEq)]
pub struct Sides {
    pub ours: String,
    pub theirs: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Ours,
    Theirs,
}

/// One side's replacement of some of the base's lines. An insertion replaces none.
struct Hunk<'t> {
    side: Side,
    replaced: Range<usize>,
    lines: &'t [&'t str],
}

pub fn merge_lines(base: &str, ours: &str, theirs: &str) -> Result<String, Sides> {
    let texts = [base, ours, theirs].map(with_final_newline);
    let [base, ours, theirs] = texts
        .each_ref()
        .map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut hunks = hunks_of(Side::Theirs, &base, &theirs);
    hunks.extend(hunks_of(Side::Ours, &base, &ours));
    // The sort is stable, so of two insertions at one place theirs is first, as it was published first.
    hunks.sort_by_key(|hunk| (hunk.replaced.start, hunk.replaced.end));

    let mut sides = Sides::default();
    let mut done = 0;
    let mut rest = &hunks[..];
    while !rest.is_empty() {
        let (group, range) = first_group(rest);
        rest = &rest[group.len()..];
        sides.push_both(&base[done..range.start].concat());
        done = range.end;
        let [ours, theirs] =
            [Side::Ours, Side::Theirs].map(|side| applied(group, side, &base, &range));
        match group {
            [only] => sides.push_both(&only.lines.concat()),
            // Both inserted here, and one's lines include the other's.
            _ if range.is_empty() => {
                sides.push_both(std::cmp::max_by_key(&ours, &theirs, |text| text.len()))
            }
            _ => {
                sides.ours.push_str(&ours);
                sides.theirs.push_str(&theirs);
            }
        }
    }
    sides.push_both(&base[done..].concat());
    if sides.ours == sides.theirs {
        return Ok(sides.ours);
    }
    Err(sides)
}

/// Lines that were replaced one for one are a hunk each, so that only the shared ones conflict.
fn hunks_of<'t>(side: Side, base: &[&str], edited: &'t [&'t str]) -> Vec<Hunk<'t>> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    let hunk = |replaced, new: Range<usize>| Hunk {
        side,
        replaced,
        lines: &edited[new],
    };
    let mut hunks = Vec::new();
    // Positions are counted here, since the diff's own are inexact for the side that an operation doesn't touch.
    let (mut old, mut new) = (0..0, 0..0);
    for operation in capture_diff_slices_deadline(Algorithm::Myers, base, edited, deadline) {
        old = old.end..old.end + operation.old_range().len();
        new = new.end..new.end + operation.new_range().len();
        if operation.tag() == DiffTag::Equal {
            continue;
        }
        if old.len() == new.len() {
            let pairs = old.clone().zip(new.clone());
            hunks.extend(pairs.map(|(old, new)| hunk(old..old + 1, new..new + 1)));
        } else {
            hunks.push(hunk(old.clone(), new.clone()));
        }
    }
    hunks
}

/// The leading hunks that must be merged together, and the lines of the base that they cover.
fn first_group<'h, 't>(hunks: &'h [Hunk<'t>]) -> (&'h [Hunk<'t>], Range<usize>) {
    let mut range = hunks[0].replaced.clone();
    let mut count = 1;
    for (before, hunk) in hunks.iter().zip(&hunks[1..]) {
        let overlaps = hunk.replaced.start < range.end;
        let adjoins = hunk.replaced.start == range.end && hunk.side != before.side;
        let repeats = hunk.inserts_lines_of(before) || before.inserts_lines_of(hunk);
        if !(overlaps || (adjoins && repeats)) {
            break;
        }
        range.end = range.end.max(hunk.replaced.end);
        count += 1;
    }
    (&hunks[..count], range)
}

/// These lines of the base, with one side's hunks applied.
fn applied(group: &[Hunk<'_>], side: Side, base: &[&str], range: &Range<usize>) -> String {
    let mut text = String::new();
    let mut done = range.start;
    for hunk in group.iter().filter(|hunk| hunk.side == side) {
        text += &base[done..hunk.replaced.start].concat();
        text += &hunk.lines.concat();
        done = hunk.replaced.end;
    }
    text + &base[done..range.end].concat()
}

impl Hunk<'_> {
    /// Whether this is an insertion of lines with which `other` starts or ends, so that keeping both would repeat them.
    fn inserts_lines_of(&self, other: &Self) -> bool {
        self.replaced.is_empty()
            && (other.lines.starts_with(self.lines) || other.lines.ends_with(self.lines))
    }
}

fn with_final_newline(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        return text.to_owned();
    }
    format!("{text}\n")
}

impl Sides {
    fn push_both(&mut self, text: &str) {
        self.ours.push_str(text);
        self.theirs.push_str(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, ours: &str, theirs: &str) -> Result<String, [String; 2]> {
        let [base, ours, theirs] = [base, ours, theirs].map(|text| text.replace(' ', "\n"));
        let spaced = |text: String| text.trim_end().replace('\n', " ");
        merge_lines(&base, &ours, &theirs)
            .map(spaced)
            .map_err(|sides| [sides.ours, sides.theirs].map(spaced))
    }

    #[test]
    fn edits_to_different_lines_are_all_kept() {
        for (base, ours, theirs, expected) in [
            ("a b c", "A b c", "a B c", "A B c"),
            ("a b", "a b x y", "a b z", "a b z x y"),
            ("a b", "a b x", "a b x", "a b x"),
            ("a b", "a b x y", "a b x", "a b x y"),
            ("a b", "a B", "a b z", "a B z"),
            ("a b c d", "a c d", "a b C d", "a C d"),
            ("a b c d", "a c d", "a b d", "a d"),
            ("a b c d", "a B1 B2 c d", "a b C d", "a B1 B2 C d"),
            ("a b c d", "a X b d", "a B c d", "a X B d"),
            (
                "longest\r b c",
                "longest\r B c",
                "longest\r b C",
                "longest\r B C",
            ),
            ("a b c", "a c", "a z b c", "a z c"),
            (
                "<<<<<<< b",
                "<<<<<<< b =======",
                "<<<<<<< B",
                "<<<<<<< B =======",
            ),
        ] {
            assert_eq!(merged(base, ours, theirs).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn either_side_of_a_conflict_has_the_other_edits_of_both() {
        assert_eq!(
            merged("a b c d e", "A b mine d e", "a b theirs d E"),
            Err(["A b mine d E".to_owned(), "A b theirs d E".to_owned()])
        );
    }

    #[test]
    fn a_line_that_both_wrote_side_by_side_is_a_conflict_and_is_not_repeated() {
        assert_eq!(
            merged("a b c", "a b x c", "a x c"),
            Err(["a b x c".to_owned(), "a x c".to_owned()])
        );
    }

    #[test]
    fn no_line_is_lost_repeated_or_brought_back() {
        let mut chance = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let mut edit = |name: &str| {
                let mut lines = Vec::from_iter((0..6).map(|line| format!("base{line}")));
                for count in 0..chance.usize(1..4) {
                    let at = chance.usize(..lines.len());
                    let added = (chance.u8(..3) > 0).then(|| format!("{name}{count}"));
                    lines.splice(at..at + chance.usize(..2), added);
                }
                lines.join(" ")
            };
            let (ours, theirs) = (edit("ours"), edit("theirs"));
            let sides = merged("base0 base1 base2 base3 base4 base5", &ours, &theirs);
            let sides = sides.map_or_else(|sides| sides, |text| [text.clone(), text]);
            for (own, side) in [&ours, &theirs].into_iter().zip(sides) {
                let mut kept = side.split(' ').filter(|line| line.starts_with("base"));
                assert!(
                    kept.all(|line| own.contains(line)),
                    "{ours} | {theirs} | {side}"
                );
                let lines = Vec::from_iter(side.split(' '));
                assert_eq!(
                    foldhash::HashSet::from_iter(&lines).len(),
                    lines.len(),
                    "{side}"
                );
                let mut added = own.split(' ').filter(|line| !line.starts_with("base"));
                assert!(
                    added.all(|line| side.contains(line)),
                    "{ours} | {theirs} | {side}"
                );
            }
        }
    }
}
