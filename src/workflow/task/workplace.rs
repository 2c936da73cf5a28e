//! A worktree with a child's work in it, and what is saved beside it so that the child can go on there after a kill.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::conflicts::Conflicts;
use super::state::Task;
use crate::base::Failure;
use crate::llm::Message;
use crate::workflow::branch::broken;
use crate::workflow::worktree::{Commit, Lease};

pub(super) struct Workplace {
    pub tree: Lease,
    pub conflicts: Conflicts,
    /// The paths that a merge has changed. They may lie outside `writes`, if the branch has renamed a file.
    pub merged: Vec<PathBuf>,
    /// The change as of the last answer.
    pub commit: Option<Commit>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    base: String,
    conflicts: Conflicts,
    merged: Vec<PathBuf>,
    /// What the child was about to be told.
    messages: Vec<Arc<Message>>,
    /// Set while a check runs: the tree to go back to, so that what the check leaves does not land.
    checked_tree: Option<String>,
}

impl Task {
    pub(super) async fn take_worktree(&mut self, commit: &str) -> Result<Workplace, Failure> {
        let mut tree = self.run.worktrees.get().expect("the pool is made before a task that needs it").lend();
        self.run.commands.prepare(&mut tree, commit, self.plan.call.options.isolation.is_none()).await?;
        Ok(Workplace { tree, conflicts: Conflicts::default(), merged: Vec::new(), commit: None })
    }

    pub(super) fn save(&self, place: &Workplace, checked_tree: Option<&String>) -> Result<(), Failure> {
        if self.is_command() {
            return Ok(());
        }
        // The prompt comes from the script again.
        let messages = if self.messages.iter().any(|message| message.source.is_user()) {
            &[][..]
        } else {
            &self.messages
        };
        let saved = Saved {
            base: place.tree.base.clone(),
            conflicts: place.conflicts.clone(),
            merged: place.merged.clone(),
            messages: messages.to_vec(),
            checked_tree: checked_tree.cloned(),
        };
        match serde_json::to_string(&saved) {
            Ok(state) => place.tree.own(&self.id, &state),
            // A path is not UTF-8. After a kill, the child starts again.
            Err(_) => place.tree.disown(),
        }
        .map_err(Failure::storage)
    }

    /// The worktree that an earlier attempt left the child's work in, if there is one.
    pub(super) async fn reclaim_worktree(&mut self) -> Result<Option<Workplace>, Failure> {
        let (Some((mut tree, state)), unusable) = (self.reclaimed.take(), broken("go on in a worktree"))
        else {
            return Ok(None);
        };
        let Saved { base, conflicts, merged, mut messages, checked_tree } =
            serde_json::from_str(&state).map_err(|error| unusable(error.into()))?;
        tree.recover(base).await.map_err(&unusable)?;
        if let Some(files) = checked_tree {
            tree.set_files(&files).await.map_err(&unusable)?;
        }
        if !messages.is_empty() {
            let events = self.conversation.events().await?;
            messages.retain(|message| {
                events.iter().all(|event| event.body.message().is_none_or(|logged| logged.id != message.id))
            });
            self.tell(messages);
        }
        Ok(Some(Workplace { tree, conflicts, merged, commit: None }))
    }
}
