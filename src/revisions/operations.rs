//! The operations on changes: preview, publish, import, approve, drop, revert, restore and retry. Each concerns one
//! change, and leaves the others alone.

use super::import::draft_of_import;
use super::judge::ApprovalStatus;
use super::merge::{Rebased, rebase};
use super::{Draft, Error, Judgement, Result, Revisions, Verdict, scope_of_change};
use crate::diagnostics::messages;
use crate::revisions::Content;
use crate::rules::Subjects;
use crate::store::{Change, Edit, Kind, Origin, State};

impl Revisions {
    /// The verdict that [`publish`](Self::publish) would give now.
    pub fn preview(&mut self, draft: &Draft, author: &str) -> Result<Judgement> {
        self.catch_up()?;
        self.judge_draft(draft, Origin::Workbench, author, ApprovalStatus::None)
    }

    /// Compiles and tests a draft, without the guard's dry run.
    pub fn check(&mut self, draft: &Draft) -> Result<Judgement> {
        self.catch_up()?;
        self.judge_draft(draft, Origin::Workbench, "", ApprovalStatus::Unneeded)
    }

    pub fn publish(&mut self, draft: &Draft, author: &str) -> Result<Judgement> {
        self.propose(|this| {
            this.judge_draft(draft, Origin::Workbench, author, ApprovalStatus::None)
        })
    }

    pub fn import(&mut self, imported: &Draft, author: &str) -> Result<Judgement> {
        self.propose(|this| {
            let (draft, outdated) = draft_of_import(
                imported,
                &this.head.content,
                &this.settings.masking,
                author,
                (this.clock)(),
            )?;
            let mut judgement =
                this.judge_draft(&draft, Origin::Import, author, ApprovalStatus::None)?;
            judgement.skipped += outdated;
            Ok(judgement)
        })
    }

    /// Rebases a held change onto the live revision, and makes it live. If it now fails its tests, it stays held.
    pub fn approve(&mut self, id: i64, by: &str) -> Result<Judgement> {
        self.retry_on_conflict(|this| {
            let mut judgement = this.judge_held(id, ApprovalStatus::Approved)?;
            judgement.change.decided_by = Some(by.to_owned());
            let mut spent = None;
            match judgement.verdict {
                Verdict::Refused(_) => return Ok(Some(judgement)),
                // Later changes have already made or superseded all of its edits.
                Verdict::Unchanged => {
                    spent = Some(Change {
                        state: State::Replaced,
                        ..judgement.change.clone()
                    })
                }
                Verdict::Held(_) | Verdict::Live => {}
            }
            this.commit(judgement, |transaction| {
                spent
                    .iter()
                    .try_for_each(|one| transaction.save_change(one).map(drop))
            })
        })
    }

    /// What approving a held change would do now.
    pub fn preview_approval(&mut self, id: i64) -> Result<Judgement> {
        self.catch_up()?;
        self.judge_held(id, ApprovalStatus::Approved)
    }

    pub fn drop_change(&mut self, id: i64, by: &str) -> Result<()> {
        self.require_own_change(id)?;
        self.retry_on_conflict(|this| {
            let open = this.store.read(|transaction| transaction.open_changes())?;
            let change = open.into_iter().find(|change| change.id == id);
            let dropped = Change {
                state: State::Dropped,
                decided_by: Some(by.to_owned()),
                ..change.ok_or_else(|| Error::Mismatch(messages::not_held(id)))?
            };
            let entry = dropped.trail_entry(&this.requester.source);
            this.write(|transaction| {
                transaction.save_change(&dropped)?;
                transaction.add_to_trail(&entry)
            })
        })
    }

    /// Reverts one live change, and keeps the later ones.
    pub fn revert(&mut self, id: i64, by: &str) -> Result<Judgement> {
        self.propose(|this| {
            let (change, mut edits) = this.live_change(id)?;
            if change.position == Some(1) {
                return Err(Error::Mismatch(messages::first_revision()));
            }
            for edit in &mut edits {
                std::mem::swap(&mut edit.old, &mut edit.new);
            }
            let rebased = rebase(&edits, &this.head.content)?;
            let revision = this
                .head
                .content
                .with(&rebased.edits)
                .snapshot(&[])
                .revision();
            let alike = this
                .store
                .read(|transaction| transaction.changes_named(&revision))?;
            let consent = alike
                .iter()
                .find_map(|one| one.baseline)
                .map_or(ApprovalStatus::None, ApprovalStatus::Earlier);
            this.judge(this.following_on(Origin::Revert, id, by), rebased, consent)
        })
    }

    /// Restores the site's own directory and the published items to the revision that a change made. The later
    /// directories are left alone, since upgrades replace those.
    pub fn restore(&mut self, id: i64, by: &str) -> Result<Judgement> {
        self.propose(|this| {
            let (target, _) = this.live_change(id)?;
            let (position, baseline) = target.position.zip(target.baseline).unwrap_or_default();
            let content = this
                .store
                .read(|transaction| Content::at(transaction, position))?;
            if this.head.content.directories() != content.directories() {
                return Err(Error::Mismatch(messages::other_number_of_dirs()));
            }
            let edits = this.head.content.edits_to(&content).into_iter();
            let (edits, staying): (Vec<_>, Vec<_>) =
                edits.partition(|edit| this.is_sites_own(edit.key.kind));
            // Skip the guard only if the result is exactly a revision that has been live before.
            let consent = if staying.is_empty() {
                ApprovalStatus::Earlier(baseline)
            } else {
                ApprovalStatus::None
            };
            let rebased = Rebased { edits, skipped: 0 };
            this.judge(this.following_on(Origin::Restore, id, by), rebased, consent)
        })
    }

    /// Proposes again a change that never went live, as a new change by `by`.
    pub fn retry(&mut self, id: i64, by: &str) -> Result<Judgement> {
        self.propose(|this| {
            let (earlier, edits) = this.stored_change(id)?;
            let is_open = this
                .store
                .read(|transaction| transaction.open_changes())?
                .iter()
                .any(|one| one.id == id);
            if earlier.state == State::Live || is_open {
                return Err(Error::Mismatch(messages::not_set_aside(id)));
            }
            let change = this.following_on(Origin::Workbench, id, by);
            this.judge(
                change,
                rebase(&edits, &this.head.content)?,
                ApprovalStatus::None,
            )
        })
    }

    pub fn is_sites_own(&self, kind: Kind) -> bool {
        match kind {
            Kind::Directory(index) => index == 0 && !self.settings.rules.dir.is_empty(),
            _ => true,
        }
    }

    fn propose(
        &mut self,
        mut judge: impl FnMut(&mut Self) -> Result<Judgement>,
    ) -> Result<Judgement> {
        self.retry_on_conflict(|this| {
            let judgement = judge(this)?;
            if judgement.edits.is_empty() {
                return Ok(Some(judgement));
            }
            this.commit(judgement, |_| Ok(()))
        })
    }

    fn judge_draft(
        &mut self,
        draft: &Draft,
        origin: Origin,
        author: &str,
        consent: ApprovalStatus,
    ) -> Result<Judgement> {
        self.requester
            .require_own_draft(draft, &self.head.content)?;
        let none = Subjects::default();
        let subjects = self.rules().map_or(&none, |rules| &rules.subjects);
        let edits = self.store.read(|transaction| {
            Ok(draft.edits(
                &self.head.content,
                subjects,
                &self.settings.masking,
                transaction,
            ))
        })??;
        self.requester.require_own_edits(&edits)?;
        let change = Change::new(origin, Some(author), (self.clock)());
        self.judge(change, rebase(&edits, &self.head.content)?, consent)
    }

    fn judge_held(&mut self, id: i64, consent: ApprovalStatus) -> Result<Judgement> {
        let (change, edits) = self.stored_change(id)?;
        if change.state != State::Held {
            return Err(Error::Mismatch(messages::not_held(id)));
        }
        self.judge(change, rebase(&edits, &self.head.content)?, consent)
    }

    fn following_on(&self, origin: Origin, target: i64, by: &str) -> Change {
        Change {
            target: Some(target),
            ..Change::new(origin, Some(by), (self.clock)())
        }
    }

    /// Reports a change outside the requester's subjects as not found, so as not to reveal it.
    fn require_own_change(&self, id: i64) -> Result<()> {
        let own = &self.requester.subjects;
        let is_own = own.is_all()
            || own.covers(
                &self
                    .store
                    .read(|transaction| scope_of_change(transaction, id))?,
            );
        is_own
            .then_some(())
            .ok_or_else(|| Error::Mismatch(messages::no_such_revision(id)))
    }

    fn stored_change(&self, id: i64) -> Result<(Change, Vec<Edit>)> {
        self.require_own_change(id)?;
        let (change, edits) = self
            .store
            .read(|transaction| Ok((transaction.change(id)?, transaction.edits(id)?)))?;
        Ok((
            change.ok_or_else(|| Error::Mismatch(messages::no_such_revision(id)))?,
            edits,
        ))
    }

    fn live_change(&self, id: i64) -> Result<(Change, Vec<Edit>)> {
        let found = Some(self.stored_change(id)?).filter(|(change, _)| change.state == State::Live);
        found.ok_or_else(|| Error::Mismatch(messages::never_live(id)))
    }
}
