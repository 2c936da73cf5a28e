//! Runs `--setup` and `--check` in a worktree.

use std::io;
use std::time::Duration;

use crate::agent::Spec;
use crate::base::{Code, Failure};
use crate::workflow::command::CommandResult;
use crate::workflow::journal::{Check, CheckKind, RunCommand};
use crate::workflow::progress::{Progress, Reporter};
use crate::workflow::worktree::Lease;

/// A failure that is no child's fault, so it stops the run.
pub(in crate::workflow) fn broken(what: &str) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(Code::BranchFailed, format!("cannot {what}: {error}"))
}

pub(in crate::workflow) struct BranchCommands {
    pub check: Option<RunCommand>,
    pub setup: Option<RunCommand>,
    /// The run's preset and sandbox.
    pub spec: Spec,
    pub timeout: Duration,
    pub reporter: Reporter,
}

impl BranchCommands {
    /// Puts a worktree at `commit`, and runs the set-up if it has not run there.
    pub(in crate::workflow) async fn prepare(
        &self,
        tree: &mut Lease,
        commit: &str,
        keep_ignored: bool,
    ) -> Result<(), Failure> {
        tree.reset(commit, keep_ignored).await.map_err(broken("prepare a worktree"))?;
        let Some(setup) = self.setup.as_ref().filter(|setup| tree.needs_set_up(&setup.command.to_string()))
        else {
            return Ok(());
        };
        self.reporter.report(Progress::SettingUp);
        let (result, command) = (self.run(setup, tree).await?, setup.command.to_string());
        if !result.passed() {
            let message = format!(
                "the set-up `{command}` failed ({})\n{}\n  fix: go on with another --setup",
                result.status(),
                result.excerpt
            );
            return Err(Failure::new(Code::BranchFailed, message));
        }
        tree.finish_set_up(&command).await.map_err(broken("prepare a worktree"))
    }

    /// Runs the check on `commit`, if there is a check.
    pub(super) async fn check(&self, tree: &mut Lease, commit: &str) -> Result<Option<Check>, Failure> {
        let Some(check) = &self.check else { return Ok(None) };
        self.prepare(tree, commit, true).await?;
        Ok(Some(Check::of(CheckKind::RunCheck, &check.command, self.run(check, tree).await?)))
    }

    async fn run(
        &self,
        RunCommand { command, guarded }: &RunCommand,
        tree: &Lease,
    ) -> Result<CommandResult, Failure> {
        let result = if *guarded {
            command.run_guarded(tree.confine(self.spec.clone()), self.timeout).await
        } else {
            command.run_unguarded(tree.host(self.spec.clone()), self.timeout).await
        };
        result.map_err(|failure| Failure::new(Code::BranchFailed, failure.message))
    }
}
