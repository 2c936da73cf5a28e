//! A child on the run's branch: its change joins the queue, and comes back if it conflicts or fails the check.

use std::path::PathBuf;

use serde_json::Value;

use super::conflicts::Conflicts;
use super::in_worktree::RESOLVE_THEM;
use super::state::Task;
use super::workplace::Workplace;
use crate::base::{Code, Failure};
use crate::session::now_ms;
use crate::workflow::branch::{Claim, Origin, QueueHandle, Submission, Verdict, broken};
use crate::workflow::journal::{Check, CheckKind, Entry, Submitted};
use crate::workflow::progress::Progress;
use crate::workflow::worktree::{Commit, Repository};

/// One repair is enough unless it touches other files, so this is reached only by a change that never settles.
const MAX_CONFLICTS: usize = 10;
const FIX_IT_AT_TIP: &str = "Your worktree now has the latest commits of the branch, with your change on top. The \
    branch passes without your change, so fix the cause in it.";

/// What a task has while its change is on the way to the branch.
#[derive(Default)]
struct Landing {
    /// Held from a conflict until the repair has its verdict.
    repair: Option<Claim>,
    /// The commits that a ref keeps.
    kept: Vec<String>,
}

impl Task {
    pub(super) async fn run_on_branch(&mut self) -> Result<Value, Failure> {
        let (run, mut landing) = (self.run.clone(), Landing::default());
        let queue = run.queue.get().expect("the run has a branch");
        let submitted = self.earlier.submitted.take();
        landing.kept.extend(submitted.iter().filter_map(|submitted| submitted.change.commit.clone()));
        let (mut answer, mut change) = match (self.reclaim_worktree().await?, submitted) {
            (Some(place), _) => self.work_for_queue(place, &mut landing).await?,
            (None, Some(submitted)) => self.take_up(submitted).await?,
            (None, None) => {
                let place = self.take_worktree(&queue.tip()).await?;
                self.work_for_queue(place, &mut landing).await?
            }
        };
        let mut conflicts = 0;
        while let Some(commit) = change.take() {
            let paths = match self.submit(queue, &answer, &commit, landing.repair.take()).await? {
                Verdict::Landed(id) => {
                    self.effects.change.get_or_insert_default().commit = Some(id);
                    self.effects.landed = true;
                    break;
                }
                Verdict::Empty => {
                    self.effects.change = None;
                    break;
                }
                Verdict::Failed(check) => {
                    self.send_back(&check, FIX_IT_AT_TIP)?;
                    None
                }
                Verdict::Conflict(_) if conflicts == MAX_CONFLICTS => {
                    return Err(Failure::new(
                        Code::CheckFailed,
                        format!("its change conflicted {conflicts} times"),
                    ));
                }
                Verdict::Conflict(paths) => {
                    conflicts += 1;
                    Some(paths)
                }
            };
            (answer, change) = match self.bring_to_tip(queue, &commit, paths, &mut landing).await? {
                Some(place) => self.work_for_queue(place, &mut landing).await?,
                None => (answer, Some(commit)),
            };
        }
        if !landing.kept.is_empty() {
            // A ref that stays does no harm, and goes when the run is removed.
            let _ = self.repository().release(&run.folder.id, &landing.kept).await;
        }
        Ok(answer)
    }

    fn repository(&self) -> &Repository {
        &self.run.worktrees.get().expect("a run on a branch has a pool").repository
    }

    /// Goes on with the change that an earlier attempt left in the queue.
    async fn take_up(&mut self, submitted: Submitted) -> Result<(Value, Option<Commit>), Failure> {
        let Submitted { answer, parent, change, .. } = submitted;
        let id = change.commit.clone().unwrap_or_default();
        let change = self.effects.change.insert(change);
        if let Some(landed) = self.earlier.candidates.pop() {
            (change.commit, self.effects.landed) = (Some(landed), true);
            return Ok((answer, None));
        }
        Ok((
            answer,
            Some(self.repository().git.describe(id, parent).await.map_err(broken("read a waiting change"))?),
        ))
    }

    /// Gives up the worktree at the end. The change is kept whether or not the child succeeds.
    async fn work_for_queue(
        &mut self,
        mut place: Workplace,
        landing: &mut Landing,
    ) -> Result<(Value, Option<Commit>), Failure> {
        let answer = self.work_in(&mut place).await;
        let commit = place.commit.take();
        if let Some(commit) = commit.as_ref().filter(|commit| !landing.kept.contains(&commit.id)) {
            self.repository().keep(&self.run.folder.id, &commit.id).await.map_err(broken("keep a change"))?;
            landing.kept.push(commit.id.clone());
        }
        let answer = answer?;
        if let Some(Commit { parent, change, .. }) = commit.clone() {
            let submitted =
                Submitted { call: self.call, at: now_ms(), answer: answer.clone(), parent, change };
            self.run.accounting.journal.write(&Entry::Submitted(submitted))?;
            place.tree.disown().map_err(Failure::storage)?;
        }
        Ok((answer, commit))
    }

    async fn submit(
        &mut self,
        queue: &QueueHandle,
        answer: &Value,
        commit: &Commit,
        repair: Option<Claim>,
    ) -> Result<Verdict, Failure> {
        self.permit = None;
        let (reporter, phase) = (&self.run.accounting.reporter, self.plan.call.phase());
        reporter.report(Progress::Submitted { phase });
        // A repair asks for no more locks while it holds some, which could deadlock.
        let _claim = match repair {
            Some(claim) => claim,
            None => self.run.locks.shared(&commit.paths).await,
        };
        let origin = Origin::Call { call: self.call, message: self.commit_message(Some(answer)) };
        let verdict = queue.submit(Submission { commit: commit.clone(), origin }).await;
        reporter.report(Progress::Judged { phase, landed: matches!(verdict, Ok(Verdict::Landed(_))) });
        verdict
    }

    /// A worktree at the tip with the change applied, or for a command, without it. `None` if the change no longer
    /// conflicts, and can go back to the queue as it is.
    async fn bring_to_tip(
        &mut self,
        queue: &QueueHandle,
        commit: &Commit,
        mut conflicts: Option<Vec<PathBuf>>,
        landing: &mut Landing,
    ) -> Result<Option<Workplace>, Failure> {
        let (unmerged, mut locked) = (broken("merge a change"), commit.paths.clone());
        loop {
            if let Some(paths) = conflicts {
                // It waits for its locks with no permit and no other lock, so it holds nobody up.
                (self.permit, landing.repair) = (None, None);
                locked.extend(paths);
                landing.repair = Some(self.run.locks.exclusive(locked.clone()).await);
            }
            self.permit = Some(self.run.permits.take().await);
            let mut place = self.take_worktree(&queue.tip()).await?;
            if self.is_command() {
                let status = "its change conflicted with the branch, so it runs again";
                return self
                    .send_back(&Check::failed(CheckKind::Conflict, status, String::new()), "")
                    .map(|()| Some(place));
            }
            let tree = &place.tree;
            let merge = tree.git.merge(commit, &tree.base).await.map_err(&unmerged)?;
            let is_locked = |paths: &Vec<_>| landing.repair.as_ref().is_some_and(|claim| claim.covers(paths));
            conflicts = merge.conflicts.clone().filter(|paths| !is_locked(paths));
            if conflicts.is_some() {
                continue;
            }
            if merge.conflicts.is_none() && self.messages.is_empty() {
                return Ok(None);
            }
            tree.set_files(&merge.tree).await.map_err(&unmerged)?;
            place.merged = tree.git.compare(&tree.base, &merge.tree).await.map_err(&unmerged)?.0;
            if merge.conflicts.is_some() {
                place.conflicts = Conflicts::of(&merge, &tree.top());
                let lines = [merge.messages, place.conflicts.unresolved(&tree.top(), &place.merged)].concat();
                let status = "other changes have landed on the branch, and yours conflicts with them";
                self.send_back(&Check::failed(CheckKind::Conflict, status, lines.join("\n")), RESOLVE_THEM)?;
            }
            return Ok(Some(place));
        }
    }
}
