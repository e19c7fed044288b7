//! Faults in kinds of file that [were once ignored](super::layout::was_once_ignored).
//!
//! A directory that loaded before an upgrade must load after it, so such a fault only warns. An edit
//! that breaks a file which was working is refused all the same: see [`Tolerated::newly_broken`].

use super::{File, Role, Snapshot};
use crate::diagnostics::{Diagnostics, messages};

#[derive(Clone, Debug, Default)]
pub struct Tolerated(Vec<FaultyFile>);

#[derive(Clone, Debug)]
struct FaultyFile {
    layer: usize,
    name: String,
    faults: Diagnostics,
}

impl Tolerated {
    /// Adds what was found in a file to `all`, and returns whether the file can be used.
    pub fn report(&mut self, file: &File, faults: &Diagnostics, all: &mut Diagnostics) -> bool {
        if faults.errors() == 0
            || !super::layout::was_once_ignored(file.role, file.layer, &file.name)
        {
            all.extend(faults);
            return faults.errors() == 0;
        }
        let mut warnings = faults.clone();
        if file.role != Role::Test {
            warnings.note_on_errors(&messages::file_left_out());
        }
        warnings.make_warnings();
        all.extend(&warnings);
        let never_refuses = file.role == Role::Test && file.layer > 0;
        if !never_refuses {
            self.0.push(FaultyFile {
                layer: file.layer,
                name: file.name.clone(),
                faults: faults.clone(),
            });
        }
        false
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// The errors of the files that `earlier_files` had, and had without a fault.
    pub fn newly_broken(&self, earlier: &Self, earlier_files: &Snapshot) -> Diagnostics {
        let mut errors = Diagnostics::default();
        for FaultyFile {
            layer,
            name,
            faults,
        } in &self.0
        {
            let was_faulty = earlier
                .0
                .iter()
                .any(|one| one.layer == *layer && one.name == *name);
            if earlier_files.find(*layer, name).is_some() && !was_faulty {
                errors.extend(faults);
            }
        }
        errors
    }
}
