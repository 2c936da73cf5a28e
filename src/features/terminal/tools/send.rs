//! `terminal_send`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::result::{Limit, or_else};
use crate::agent::{Agent, Call, Effect, Native, Output, ToolError};
use crate::sandbox::{self, Mode};
use crate::services::jobs::{JobOutcome, Jobs, NewJob};
use crate::services::shell::show_live;
use crate::services::terminals::{self, Delta, Input, Operation, Sent, Status};

pub(super) struct SendText {
    pub background: bool,
    pub limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    #[serde(rename = "sessionId")]
    session_id: String,
    text: String,
    /// False leaves out Enter, as for a control character.
    submit: Option<bool>,
    /// Return a job id at once.
    run_in_background: Option<bool>,
}

impl Native for SendText {
    type Args = Args;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some(
        "{ kind: 'foreground'; viewport: string; waitReason: string; sessionStatus: { kind: string }; \
         truncated: boolean } | { kind: 'background'; jobId: string }",
    );

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (agent, terminal) = (&call.agent, terminals::find(&call.agent, &args.session_id)?);
        let jobs = Jobs::for_background_call(agent, args.run_in_background, self.background)?;
        let input = Input { text: args.text, submit: args.submit != Some(false) };
        // What is typed is a command, so where there is no sandbox it needs approval as any other does.
        let mode = if input.submit || !input.text.is_empty() {
            call.command_policy(None, None).await?.mode
        } else {
            agent.command_mode()
        };
        let label = format!("{}: {}", terminal.id, or_else(&input.text, "(input)"));
        // If this call is cancelled, or no job takes the send over, the program is interrupted.
        let operation = scopeguard::guard(terminal.send(input)?, |operation| {
            operation.cancel();
        });
        if let Some(jobs) = jobs {
            let started = self.start_job(&jobs, agent, label, Arc::clone(&operation))?;
            scopeguard::ScopeGuard::into_inner(operation);
            return Ok(started);
        }

        let _live = show_live(agent, &call.id, move || [terminal.session.recent(), String::new()]);
        let sent = operation.done().await?;
        let mut markers = format!("\n[wait: {}]\n[session: {}]", sent.wait_reason, sent.session_status);
        if mode != Mode::DangerFullAccess && sandbox::looks_denied(&sent.viewport) {
            markers = format!("{markers}\n{}", sandbox::denial_marker(mode));
        }
        let text = self.limit.fit("", or_else(&sent.viewport, "(no new output)"), &markers, sent.truncated);
        Ok(Output::from(text).with_value(call, move || {
            let mut value = json!(sent);
            value["kind"] = "foreground".into();
            value
        }))
    }
}

impl SendText {
    fn start_job(
        &self,
        jobs: &Jobs,
        agent: &Arc<Agent>,
        label: String,
        operation: Arc<Operation>,
    ) -> Result<Output, ToolError> {
        let (limit, streamed) = (self.limit, operation.clone());
        let stream = move || {
            let Delta { delta, truncated } = streamed.read_output();
            limit.fit("", &delta, "", truncated)
        };
        let new = NewJob { kind: "pty-send".into(), label, awaited: false, stream: Some(Box::new(stream)) };
        let job = jobs.start(agent, new, |stop| async move {
            if stop.run_until_cancelled(operation.done()).await.is_none() {
                operation.cancel();
            }
            let detail = match operation.done().await {
                Ok(Sent { session_status: Status::Running, wait_reason, .. }) => {
                    format!("wait: {wait_reason}")
                }
                Ok(Sent { session_status, .. }) => format!("session {session_status}"),
                Err(error) => return JobOutcome { failed: true, detail: None, result: error.message },
            };
            JobOutcome { detail: Some(detail), ..JobOutcome::default() }
        })?;
        Ok(job.started())
    }
}
