//! A child that works in a worktree, where each answer becomes a commit.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use super::in_place::FIX_IT;
use super::state::Task;
use super::workplace::Workplace;
use crate::agent::{Agent, ToolError};
use crate::base::{Code, Failure};
use crate::services::fs::{EditHook, PendingEdit};
use crate::workflow::branch::broken;
use crate::workflow::call::{CallId, Work};
use crate::workflow::journal::{Check, CheckKind, Entry, list};
use crate::workflow::outcome::stops_the_run;
use crate::workflow::worktree::{Repository, Snapshot};

const SLUG_CHARS: usize = 40;
const MAX_BODY_BYTES: usize = 4000;
const RESTORE_THEM: &str = "Delete such a file if it is new, or restore it with `git show HEAD:PATH`.";
const DO_WITHOUT: &str = "They are saved for the user. Do without them, and say so.";
pub(super) const RESOLVE_THEM: &str = "Between markers, the branch's lines come first and yours second. Keep what both \
    meant, and remove the markers.";

/// The paths that the file tools have written.
#[derive(Default)]
struct Written(Mutex<Vec<PathBuf>>);

#[async_trait]
impl EditHook for Written {
    async fn before_write(&self, _: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError> {
        let mut paths = self.0.lock();
        if !paths.contains(&edit.target.real) {
            paths.push(edit.target.real.clone());
        }
        Ok(())
    }
}

impl Task {
    pub(super) async fn run_isolated(&mut self) -> Result<Value, Failure> {
        let base = self.earlier.base.clone().expect("an isolated child is given its base");
        let mut place = match self.reclaim_worktree().await? {
            Some(place) => place,
            None => self.take_worktree(&base).await?,
        };
        let result = self.work_in(&mut place).await;
        if let Some(commit) = place.commit.as_ref().filter(|_| !result.as_ref().is_err_and(stops_the_run)) {
            let name =
                self.add_branch(&place.tree.repository, &commit.id).await.map_err(broken("add a branch"))?;
            self.effects.branch = Some(name);
        }
        result
    }

    async fn add_branch(&mut self, repository: &Repository, commit: &str) -> io::Result<String> {
        // A kill may have come between making the branch and recording the answer.
        if let Some((name, earlier)) = self.earlier.branch.take()
            && repository.resolve(&format!("refs/heads/{name}")).await?.as_ref() == Some(&earlier)
            && repository.git.tree_of(&earlier).await? == repository.git.tree_of(commit).await?
        {
            self.effects.change.get_or_insert_default().commit = Some(earlier);
            return Ok(name);
        }
        let stem = format!("qdsh-{}/{}", self.run.folder.id, branch_name(&self.label, self.call));
        let name = repository.unused_branch(&stem).await?;
        let entry = Entry::Branched { call: self.call, name: name.clone(), commit: commit.to_owned() };
        self.run.accounting.journal.write(&entry).map_err(io::Error::other)?;
        repository.add_branch(&name, commit).await.map(|()| name)
    }

    /// Has the child answer until its change is in scope, free of conflicts, and passes its own check.
    pub(super) async fn work_in(&mut self, place: &mut Workplace) -> Result<Value, Failure> {
        let result = self.answer_until_accepted(place).await;
        if result.as_ref().is_err_and(stops_the_run) {
            place.tree.hold();
        }
        result
    }

    async fn answer_until_accepted(&mut self, place: &mut Workplace) -> Result<Value, Failure> {
        let (mut spec, written) = (place.tree.confine(self.plan.spec.clone()), Arc::<Written>::default());
        let hook: Arc<dyn EditHook> = written.clone();
        spec.inheritance.installers.push(Arc::new(move |scope| drop(scope.add(hook.clone()))));
        loop {
            self.save(place, None)?;
            let answer = self.answer(&spec).await;
            self.conversation.close().await?;
            if answer.as_ref().is_err_and(stops_the_run) {
                return answer;
            }
            let written = std::mem::take(&mut *written.0.lock());
            let snapshot = match self.commit(place, &written, answer.as_ref().ok()).await {
                Ok(snapshot) => snapshot,
                Err(error) => return Err(self.unrecorded(place, answer.err(), &error)),
            };
            let answer = answer?;
            let (failed, advice) = match self.find_fault(place, &snapshot) {
                Some(fault) => fault,
                None => {
                    let Some(failed) = self.checked_in(place, &snapshot).await? else { return Ok(answer) };
                    (failed, FIX_IT)
                }
            };
            self.send_back(&failed, advice)?;
        }
    }

    /// Runs the child's check, and removes what it leaves if the child is to go on.
    async fn checked_in(
        &mut self,
        place: &mut Workplace,
        snapshot: &Snapshot,
    ) -> Result<Option<Check>, Failure> {
        if self.plan.call.options.check.is_some() {
            self.save(place, snapshot.tree.as_ref().or(Some(&place.tree.base)))?;
        }
        let failed = self.own_check(place.tree.confine(self.run.commands.spec.clone())).await?;
        if failed.is_some() {
            let (tree, unclean) = (&mut place.tree, broken("clean a worktree"));
            tree.set_files(snapshot.tree.as_ref().unwrap_or(&tree.base)).await.map_err(&unclean)?;
            tree.note_submodule_files().await.map_err(&unclean)?;
        }
        Ok(failed)
    }

    async fn commit(
        &mut self,
        place: &mut Workplace,
        written: &[PathBuf],
        answer: Option<&Value>,
    ) -> io::Result<Snapshot> {
        let (tree, aside) = (&mut place.tree, self.run.folder.unrecorded(&self.id));
        let snapshot = tree.snapshot(written, self.plan.call.options.isolation.is_some(), &aside).await?;
        let copied = format!("; see {}", aside.display());
        let notes = [
            (&snapshot.in_submodules, "in a submodule, so not committed", copied.as_str()),
            (
                &snapshot.nested_repositories,
                "a repository of its own, so committed without its history",
                &copied,
            ),
            (
                &snapshot.ignored,
                "ignored by git, so not committed",
                if snapshot.copied_ignored { &copied } else { "" },
            ),
        ];
        for (paths, what, place) in notes.into_iter().filter(|(paths, ..)| !paths.is_empty()) {
            let note = format!("{what}: {}{place}", list(paths));
            if !self.effects.notes.contains(&note) {
                self.effects.notes.push(note);
            }
        }
        place.commit = None;
        if let Some(files) = &snapshot.tree {
            let id = tree.git.commit_tree(files, &tree.base, &self.commit_message(answer)).await?;
            place.commit = Some(tree.git.describe(id, tree.base.clone()).await?)
                .filter(|commit| !commit.paths.is_empty());
        }
        if let Some(commit) = &place.commit {
            self.effects.change = Some(commit.change.clone());
        } else if answer.is_some() {
            self.effects.change = None;
        }
        Ok(snapshot)
    }

    /// Leaves the worktree as it is, since it holds the only copy of the work.
    fn unrecorded(&mut self, place: &Workplace, earlier: Option<Failure>, error: &io::Error) -> Failure {
        let message =
            format!("cannot commit its changes, left in {}: {error}", place.tree.abandon(&self.id).display());
        self.effects.notes.extend(earlier.as_ref().map(|_| message.clone()));
        let code =
            if error.kind() == io::ErrorKind::StorageFull { Code::Storage } else { Code::WorktreeFailed };
        earlier.unwrap_or_else(|| Failure::new(code, message))
    }

    /// What is wrong with the change that needs no command to find, and what the child can do about it.
    fn find_fault(&self, place: &mut Workplace, snapshot: &Snapshot) -> Option<(Check, &'static str)> {
        let changed = place.commit.as_ref().map_or(&[][..], |commit| &commit.paths);
        let unresolved = place.conflicts.unresolved(&place.tree.top(), changed);
        if !unresolved.is_empty() {
            return Some((
                Check::failed(CheckKind::Unresolved, "conflicts are left", unresolved.join("\n")),
                RESOLVE_THEM,
            ));
        }
        if !snapshot.in_submodules.is_empty() {
            let status = "changes in a submodule cannot be committed";
            return Some((
                Check::failed(CheckKind::Submodule, status, list(&snapshot.in_submodules)),
                DO_WITHOUT,
            ));
        }
        let (writes, workspace) = (self.plan.writes.as_ref()?, &place.tree.repository.prefix);
        let is_outside = |path: &&PathBuf| !writes.allows(workspace, path) && !place.merged.contains(path);
        let outside: Vec<_> = changed.iter().filter(is_outside).cloned().collect();
        let output = format!("{writes}\n{} (from the top of the repository)", list(&outside));
        (!outside.is_empty()).then(|| {
            (Check::failed(CheckKind::Writes, "files outside `writes` were changed", output), RESTORE_THEM)
        })
    }

    /// The label, what the child said, and the ids as trailers.
    pub(super) fn commit_message(&self, answer: Option<&Value>) -> String {
        let body = match (&self.plan.call.work, answer) {
            (Work::Command(command), _) => format!("Ran: {command}"),
            (_, Some(Value::String(text))) => text.clone(),
            (_, Some(value)) => format!("{value:#}"),
            (_, None) => "It failed before it could answer.".to_owned(),
        };
        let body = body[..body.floor_char_boundary(MAX_BODY_BYTES)]
            .replace(|c: char| c.is_control() && !"\n\t".contains(c), "");
        let subject = self.label.replace(char::is_control, " ");
        let subject = Some(subject.trim()).filter(|subject| !subject.is_empty()).unwrap_or("Change");
        format!(
            "{subject}\n\n{}\n\nQdsh-Run: {}\nQdsh-Call: {}\n",
            body.trim(),
            self.run.folder.id,
            self.call
        )
    }
}

/// The words of the label, then enough of the call's id to set it apart.
fn branch_name(label: &str, CallId { key, occurrence }: CallId) -> String {
    let start: String = label.to_lowercase().chars().take(SLUG_CHARS).collect();
    let words = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let suffix = (occurrence > 0).then(|| occurrence.to_string());
    words
        .map(str::to_owned)
        .chain([format!("{:06x}", key >> 104)])
        .chain(suffix)
        .collect::<Vec<_>>()
        .join("-")
}
