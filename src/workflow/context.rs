//! What the children of a run share.

use std::io;
use std::sync::{Arc, OnceLock};

use super::RunLimits;
use super::accounting::RunAccounting;
use super::branch::{BranchCommands, FileLocks, QueueHandle};
use super::budget::Budget;
use super::events::RunEvents;
use super::journal::{Header, Journal};
use super::past::PastAttempts;
use super::permits::Permits;
use super::progress::Reporter;
use super::replies::ReplyCache;
use super::runner::Runner;
use super::store::Folder;
use super::worktree::{Repository, WorktreePool};
use crate::services::InstructionFile;
use crate::session::Pool;

pub(super) struct RunContext {
    pub folder: Folder,
    pub limits: RunLimits,
    pub accounting: Arc<RunAccounting>,
    pub events: Arc<RunEvents>,
    pub log_pool: Arc<Pool>,
    pub permits: Permits,
    /// The run's preset and sandbox, with the check and the set-up of its branch if it has one.
    pub commands: Arc<BranchCommands>,
    /// Made when the first child needs a worktree.
    pub worktrees: OnceLock<Arc<WorktreePool>>,
    /// Set once the branch has passed its check.
    pub queue: OnceLock<QueueHandle>,
    pub locks: FileLocks,
}

impl RunContext {
    pub(super) fn new(
        folder: Folder,
        header: &Header,
        journal: Arc<Journal>,
        past: &PastAttempts,
        runner: &Runner,
        events: Arc<RunEvents>,
    ) -> Self {
        let Runner { template, limits, watcher, branch } = runner;
        let home = &template.preset.host.env.home;
        let accounting = RunAccounting {
            journal,
            reporter: Reporter::new(&folder.id, watcher.clone()),
            reply_cache: ReplyCache::open(home, header),
            budget: Budget::new(*limits, past.spent, past.unanswered()),
            spent: Default::default(),
            reused: Default::default(),
            children: Default::default(),
            answered: Default::default(),
        };
        let options = branch.as_ref().map(|branch| branch.options.clone());
        let (check, setup) = options.map(|options| (options.check, options.setup)).unwrap_or_default();
        Self {
            log_pool: Pool::beside(&folder.agents()),
            folder,
            events,
            limits: *limits,
            permits: Permits::new(limits.width),
            commands: Arc::new(BranchCommands {
                check,
                setup,
                spec: template.clone(),
                timeout: limits.check_timeout(),
                reporter: accounting.reporter.clone(),
            }),
            accounting: Arc::new(accounting),
            worktrees: OnceLock::new(),
            queue: OnceLock::new(),
            locks: FileLocks::default(),
        }
    }

    pub(super) fn make_pool(&self, repository: &Arc<Repository>, past: &PastAttempts) -> io::Result<()> {
        if self.worktrees.get().is_none() {
            let pool = WorktreePool::new(repository.clone(), &self.folder.worktrees(), "child")?;
            pool.reserve(&past.unfinished_sessions());
            pool.include_instructions(
                self.commands.spec.preset.scope.all().into_iter().map(|InstructionFile(name)| name).collect(),
            );
            self.worktrees.get_or_init(|| pool);
        }
        Ok(())
    }
}
