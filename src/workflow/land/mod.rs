//! Lands the commits of other branches through the queue, with no model.
//!
//! It keeps no journal. Each commit that lands names its original, so the branch itself says what is left to do.

mod sources;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde::Serialize;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

#[cfg(any(test, fuzzing))]
pub(super) use self::sources::fuzz;
pub(crate) use self::sources::{Original, Sources};
use super::Stop;
use super::branch::{Branch, BranchCommands, Queue, Verdict};
use super::journal::list;
use super::progress::{Reporter, Watcher};
use super::worktree::{WorktreePool, remove_if_present};
use crate::agent::Spec;

pub(crate) struct Landing {
    pub branch: Branch,
    pub sources: Sources,
    /// The preset and the sandbox of the check and the set-up.
    pub spec: Spec,
    pub timeout: Duration,
    pub watcher: Watcher,
}

/// What became of each commit.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Landed {
    pub branch: String,
    /// The branch's commit before and after.
    pub base: String,
    pub tip: String,
    pub landed: Vec<Original>,
    /// Those that landed earlier, or that merge to nothing.
    pub present: Vec<Original>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
pub(crate) struct LeftOut {
    #[serde(flatten)]
    pub original: Original,
    pub cause: String,
    /// What the check printed, if that is the cause.
    pub output: Option<String>,
}

impl Landing {
    pub(crate) async fn execute(self, cancel: &CancellationToken) -> Result<Landed, Stop> {
        // One for each branch, so a landing that was killed leaves its worktree to the next, which removes it.
        let key = Sha256::new()
            .chain_update(self.branch.repository.common.as_os_str().as_encoded_bytes())
            .chain_update(b"\0")
            .chain_update(&self.branch.options.name)
            .finalize();
        let folder = self.spec.preset.host.env.home.state().join("landings").join(hex::encode(&key[..16]));
        let pool = WorktreePool::new(self.branch.repository.clone(), &folder, "queue")?;
        let landed = cancel.run_until_cancelled(self.land(&pool)).await.unwrap_or(Err(Stop::Cancelled));
        pool.clear().await;
        // What cannot be removed now is tried again by the next landing.
        let _ = remove_if_present(&folder);
        landed
    }

    async fn land(self, pool: &Arc<WorktreePool>) -> Result<Landed, Stop> {
        let Self { branch, sources: Sources { present, pending }, spec, timeout, watcher } = self;
        let options = branch.options.clone();
        let reporter = Reporter::new(&options.name, Some(watcher));
        let commands = BranchCommands { check: options.check, setup: options.setup, spec, timeout, reporter };
        let mut result =
            Landed { branch: options.name, base: branch.tip.clone(), present, ..Landed::default() };
        let queue = Queue { branch, tree: pool.lend(), commands: Arc::new(commands), journal: None };
        let queue = Box::pin(queue.start()).await?;
        let (originals, submissions): (Vec<_>, Vec<_>) = pending.into_iter().unzip();
        let verdicts =
            try_join_all(submissions.into_iter().map(|submission| queue.submit(submission))).await?;
        for (original, verdict) in originals.into_iter().zip(verdicts) {
            match verdict {
                Verdict::Landed(_) => result.landed.push(original),
                Verdict::Empty => result.present.push(original),
                Verdict::Conflict(paths) => {
                    let cause = format!("it conflicts in {}", list(&paths));
                    result.left_out.push(LeftOut { original, cause, output: None });
                }
                Verdict::Failed(check) => {
                    let cause = format!("it fails the check ({})", check.status);
                    result.left_out.push(LeftOut { original, cause, output: Some(check.output) });
                }
            }
        }
        result.tip = queue.tip();
        Ok(result)
    }
}
