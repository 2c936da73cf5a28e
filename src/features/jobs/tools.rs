//! `job_list`, `job_output` and `job_kill`.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Effect, Native, NoArgs, Output, ToolError};
use crate::features::{Feature, Mount};
use crate::services::jobs::{Delivery, Jobs, withdraw_notice};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct JobTools {
    /// How long `job_output` waits unless told; 30 s by default.
    wait_timeout_ms: Option<NonZeroU64>,
    /// The longest wait; 10 minutes by default.
    max_wait_timeout_ms: Option<NonZeroU64>,
    completion_delivery: Option<CompletionDelivery>,
    /// How many turns notices may start before the user speaks again.
    max_consecutive_wakes: Option<NonZeroU32>,
}

/// Whether the end of a job starts a turn for an idle agent.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CompletionDelivery {
    Wakeup,
    Quiet,
}

impl Feature for JobTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-jobs";
    const INJECTS: &'static [&'static str] = &["jobs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let longest_ms = self.max_wait_timeout_ms.map_or(600_000, NonZeroU64::get);
        let usual_ms = self.wait_timeout_ms.map_or(longest_ms.min(30_000), NonZeroU64::get);
        anyhow::ensure!(
            usual_ms <= longest_ms,
            "waitTimeoutMs ({usual_ms}) must not exceed maxWaitTimeoutMs ({longest_ms})"
        );
        let max_wakes = match self.completion_delivery {
            Some(CompletionDelivery::Quiet) => Some(0),
            Some(CompletionDelivery::Wakeup) | None => self.max_consecutive_wakes.map(NonZeroU32::get),
        };
        Delivery { max_wakes }.install(at.scope);
        at.scope.add_tool("job_list", "List your background jobs.", List);
        at.scope.add_tool(
            "job_output",
            "Read a background job's new output and its status. You are told when a job ends, so do not poll.",
            Read { usual_ms, longest_ms },
        );
        at.scope.add_tool("job_kill", "Stop a background job.", Kill);
        Ok(())
    }
}

/// To save tokens, a child is offered the job tools only after it starts a job, which few do.
fn offers_job_tools(agent: &Agent) -> bool {
    !agent.is_child() || !Jobs::list(agent).is_empty()
}

struct List;

impl Native for List {
    type Args = NoArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        offers_job_tools(agent)
    }

    async fn run(&self, _: NoArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let jobs: Vec<_> = Jobs::list(&call.agent).iter().map(|job| job.snapshot()).collect();
        if jobs.iter().any(|job| job.finished_at.is_none()) {
            call.agent.note_polling();
        }
        let lines: Vec<_> = jobs
            .iter()
            .map(|job| format!("{} [{}] {} — {}", job.id, job.kind, job.status, job.label))
            .collect();
        let text = if lines.is_empty() { "(no background jobs)".to_owned() } else { lines.join("\n") };
        Ok(Output { value: Some(json!(jobs)), ..text.into() })
    }
}

struct Read {
    usual_ms: u64,
    longest_ms: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArgs {
    job_id: String,
    /// Wait for its end, or for timeout_ms.
    wait: Option<bool>,
    timeout_ms: Option<u64>,
}

impl Native for Read {
    type Args = ReadArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        offers_job_tools(agent)
    }

    async fn run(&self, args: ReadArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let job = Jobs::find(&call.agent, &args.job_id)?;
        if args.wait == Some(true) {
            let patience =
                Duration::from_millis(args.timeout_ms.unwrap_or(self.usual_ms).min(self.longest_ms));
            // The status tells whether the time ran out.
            let _ = tokio::time::timeout(patience, job.ended()).await;
        }
        let (snapshot, text) = job.read();
        if snapshot.finished_at.is_some() {
            withdraw_notice(&call.agent, &job);
        } else {
            call.agent.note_polling();
        }
        let body = if text.is_empty() { "(no new output)" } else { text.trim_end_matches('\n') };
        let shown = format!("{body}\n{}", snapshot.status_line());
        Ok(Output { value: Some(json!({ "text": text, "job": snapshot })), ..shown.into() })
    }
}

struct Kill;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KillArgs {
    job_id: String,
    reason: Option<String>,
}

impl Native for Kill {
    type Args = KillArgs;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        offers_job_tools(agent)
    }

    async fn run(
        &self,
        KillArgs { job_id, reason }: KillArgs,
        call: &Arc<Call>,
    ) -> Result<Output, ToolError> {
        let job = Jobs::find(&call.agent, &job_id)?;
        let (outcome, text) = if job.kill(reason) {
            ("cancellation-requested", format!("job {job_id} is being stopped"))
        } else {
            withdraw_notice(&call.agent, &job);
            ("already-finished", format!("job {job_id} has ended already {}", job.snapshot().status_line()))
        };
        Ok(Output { value: Some(json!({ "outcome": outcome, "job": job.snapshot() })), ..text.into() })
    }
}
