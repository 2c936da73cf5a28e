//! A child that works in the user's own workspace.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::state::Task;
use super::undo;
use crate::agent::{Agent, Context, Section, Spec, ToolError, capped};
use crate::base::{Code, Failure};
use crate::sandbox::Mode;
use crate::services::fs::{EditHook, Fs, PendingEdit, UndoLog};
use crate::workflow::outcome::stops_the_run;
use crate::workflow::writes::Writes;

pub(super) const FIX_IT: &str = "Fix the cause.";
const SANDBOX_PROMPT: &str = "Sandbox: your commands cannot change files. Use the file tools for that.";

impl Task {
    pub(super) async fn run_in_place(&mut self) -> Result<Value, Failure> {
        let mut spec = self.plan.spec.clone();
        if let Some(writes) = self.plan.writes.clone() {
            limit_writes(&mut spec, writes);
        }
        let is_undoable = self.plan.writes.is_some() || self.plan.call.options.check.is_some();
        if !is_undoable {
            return self.answer(&spec).await;
        }
        let log = Arc::new(UndoLog::new(self.run.folder.undo_log(&self.call.to_string())));
        let fs = spec.preset.scope.service::<dyn Fs>();
        if let Some(fs) = &fs {
            Box::pin(undo::catch_up(&log, &**fs, &spec.cwd)).await.map_err(Failure::storage)?;
        }
        let hook: Arc<dyn EditHook> = log.clone();
        spec.inheritance.installers.push(Arc::new(move |scope| drop(scope.add(hook.clone()))));
        let result = Box::pin(self.answer_until_checked(&spec)).await;
        self.conversation.close().await?;
        if self.plan.program.is_some()
            && self.plan.may_write()
            && result.as_ref().is_err_and(|failure| !stops_the_run(failure))
        {
            self.effects.notes.push("what it changed is not undone, since it is another program".to_owned());
        }
        if let Some(fs) = fs.filter(|_| !result.as_ref().is_err_and(stops_the_run)) {
            Box::pin(undo::finish(&log, &*fs, &spec.cwd, result.is_err(), &mut self.effects))
                .await
                .map_err(Failure::storage)?;
        }
        result
    }

    async fn answer_until_checked(&mut self, spec: &Spec) -> Result<Value, Failure> {
        loop {
            let answer = self.answer(spec).await?;
            match self.own_check(self.run.commands.spec.clone()).await? {
                Some(failed) => self.send_back(&failed, FIX_IT)?,
                None => return Ok(answer),
            }
        }
    }
}

/// The child is read-only, so whatever does not go through the grant fails closed.
fn limit_writes(spec: &mut Spec, writes: Arc<Writes>) {
    let mode = std::mem::replace(&mut spec.permissions.sandbox, Mode::ReadOnly);
    let workspace = spec.cwd.clone();
    spec.inheritance.installers.push(Arc::new(move |scope| {
        let may_write = capped(mode, scope) > Mode::ReadOnly && !writes.is_empty();
        scope.add::<Arc<dyn EditHook>>(Arc::new(Grant {
            writes: writes.clone(),
            workspace: workspace.clone(),
            may_write,
        }));
        if may_write {
            scope.add(Context(Section::new("sandbox:policy", 10.0, SANDBOX_PROMPT)));
        }
    }));
}

/// Lets the file tools write the paths in `writes`, and no others whatever an ancestor was granted.
struct Grant {
    writes: Arc<Writes>,
    workspace: PathBuf,
    /// The agent would not have been read-only without `writes`.
    may_write: bool,
}

#[async_trait]
impl EditHook for Grant {
    async fn before_write(&self, _: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError> {
        if !self.writes.allows(&self.workspace, &edit.target.real) {
            return Err(edit
                .target
                .error(Code::FsSandboxDenied, format_args!("it is not yours to change. {}", self.writes)));
        }
        if self.may_write {
            edit.policy.mode = Mode::WorkspaceWrite;
        }
        Ok(())
    }
}
