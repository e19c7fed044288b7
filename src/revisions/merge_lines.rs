//! A three-way merge in which only edits to the same lines conflict. Plain diff3 also conflicts on adjacent lines, and
//! on two insertions at one place, such as a file's end.

use diffy::{ConflictStyle, MergeOptions};

/// The merged text twice, with every conflict resolved for one side or the other.
#[derive(Debug, Default, PartialEq)]
pub struct Sides {
    pub ours: String,
    pub theirs: String,
}

/// The lines of one of diff3's conflicts.
#[derive(Default)]
struct Hunk<'t> {
    ours: Vec<&'t str>,
    base: Vec<&'t str>,
    theirs: Vec<&'t str>,
}

pub fn merge_lines(base: &str, ours: &str, theirs: &str) -> Result<String, Sides> {
    let [base, ours, theirs] = [base, ours, theirs].map(with_final_newline);
    // Make the conflict markers longer than any line, so that length alone identifies them.
    let lines = [&base, &ours, &theirs]
        .into_iter()
        .flat_map(|text| text.lines());
    let marker_length = lines.map(str::len).max().unwrap_or_default() + 2;
    let merged = MergeOptions::new()
        .set_conflict_style(ConflictStyle::Diff3)
        .set_conflict_marker_length(marker_length)
        .merge(&base, &ours, &theirs);
    let marked = merged.unwrap_or_else(|with_markers| with_markers);

    let mut sides = Sides::default();
    let mut lines = marked.split_inclusive('\n').peekable();
    while lines.peek().is_some() {
        let mut until_marker =
            || Vec::from_iter(lines.by_ref().take_while(|line| line.len() < marker_length));
        sides.push_both(&until_marker().concat());
        sides.push_hunk(&Hunk {
            ours: until_marker(),
            base: until_marker(),
            theirs: until_marker(),
        });
    }
    if sides.ours == sides.theirs {
        return Ok(sides.ours);
    }
    Err(sides)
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

    fn push_hunk(&mut self, Hunk { ours, base, theirs }: &Hunk<'_>) {
        if base.is_empty() {
            // Both sides only inserted. Theirs goes first, since it was published first.
            self.push_both(&theirs.concat());
            self.push_both(&ours.concat());
        } else if ours.len() == base.len() && theirs.len() == base.len() {
            for ((ours, base), theirs) in ours.iter().zip(base).zip(theirs) {
                self.ours.push_str(if ours == base { theirs } else { ours });
                self.theirs
                    .push_str(if theirs == base { ours } else { theirs });
            }
        } else if let Some(merged) =
            beside(base, ours, theirs).or_else(|| beside(base, theirs, ours))
        {
            self.push_both(&merged);
        } else {
            self.ours.push_str(&ours.concat());
            self.theirs.push_str(&theirs.concat());
        }
    }
}

/// If `extended` only adds lines around `base`, returns `edited` with the same lines around it.
fn beside(base: &[&str], extended: &[&str], edited: &[&str]) -> Option<String> {
    let start = extended
        .windows(base.len())
        .position(|lines| lines == base)?;
    let parts = [&extended[..start], edited, &extended[start + base.len()..]];
    Some(parts.concat().concat())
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
            ("a b", "a B", "a b z", "a B z"),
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
    fn no_line_that_either_side_added_is_lost() {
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
                let mut added = own.split(' ').filter(|line| !line.starts_with("base"));
                assert!(
                    added.all(|line| side.contains(line)),
                    "{ours} | {theirs} | {side}"
                );
            }
        }
    }
}
