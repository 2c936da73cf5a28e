//! A running command that can outlive its tool call by becoming a background job.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::agent::{Agent, ToolError};
use crate::sandbox::{self, Mode};
use crate::services::jobs::{Job, JobOutcome, Jobs, NewJob};
use crate::services::shell::{Capture, Command, Dialect, Ended, LINE_END, Shell, Streams};

pub(super) struct Running {
    script: String,
    dialect: Dialect,
    mode: Mode,
    pub streams: Arc<Streams>,
    /// The command starts when this is first polled, and ends when it is dropped.
    pub end: BoxFuture<'static, Result<Ended, ToolError>>,
}

impl Running {
    pub(super) fn new(shell: Arc<dyn Shell>, command: Command, capture: impl Fn() -> Capture) -> Self {
        let streams = Arc::new(Streams { stdout: capture(), stderr: capture() });
        let (script, mode, filled) = (command.script.clone(), command.policy.mode, streams.clone());
        let dialect = command.dialect;
        Self {
            script,
            dialect,
            mode,
            streams,
            end: Box::pin(async move { shell.run(command, &filled).await }),
        }
    }

    pub(super) fn into_job(self, jobs: &Jobs, agent: &Arc<Agent>) -> Result<Arc<Job>, ToolError> {
        let Self { script, dialect, mode, streams, end } = self;
        let stream = move || {
            let (stdout, stderr) = (streams.stdout.take(), streams.stderr.take());
            let denied = mode != Mode::DangerFullAccess && sandbox::looks_denied(&stderr);
            let parts = [
                (!stdout.is_empty()).then_some(stdout),
                (!stderr.is_empty()).then(|| format!("[stderr]\n{stderr}")),
                denied.then(|| sandbox::denial_marker(mode)),
            ];
            parts
                .into_iter()
                .flatten()
                .map(|part| part.trim_end_matches(LINE_END).to_owned() + "\n")
                .collect()
        };
        // It may be a server, so nothing waits for it.
        let new = NewJob {
            kind: dialect.tool().into(),
            label: script,
            awaited: false,
            stream: Some(Box::new(stream)),
        };
        let owner = Arc::downgrade(agent);
        jobs.start(agent, new, |stop| async move {
            match stop.run_until_cancelled(end).await {
                Some(Ok(Ended { exit, .. })) => {
                    let code = exit.code.map(|code| format!("exit code: {code}"));
                    let detail = code.or(exit.signal.map(|signal| format!("signal: {signal}")));
                    JobOutcome { failed: exit.signal.is_some(), detail, ..JobOutcome::default() }
                }
                Some(Err(error)) => {
                    owner.upgrade().inspect(|agent| agent.note_machine_limit(&error));
                    Err(error).into()
                }
                None => JobOutcome::default(),
            }
        })
    }
}
