//! The `present` tool, which names the files that are the result of a task, for a front end to offer.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Feature, Mount};
use crate::agent::{Call, Effect, Native, Notice, Output, ToolError};
use crate::services::fs::Fs;
use crate::services::need;
use crate::session::Body;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct PresentTool {
    /// The most files in one call. 8 by default.
    max_files: Option<NonZeroUsize>,
}

/// The event to record once the call has succeeded. It waits because a listener may turn the result into an error.
#[derive(Clone)]
struct Pending(serde_json::Value);

impl Feature for PresentTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-present";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let description =
            "Hand the user existing files as deliverables, when your answer alone is not enough.";
        at.scope.add_tool("present", description, self);
        at.scope.observe(|agent, notice| {
            if let Notice::ToolResult(call, result) = notice
                && result.error.is_none()
                && let Some(Pending(data)) = call.scope.nearest()
            {
                agent.record(Body::other("deliverables/presented", data));
            }
        });
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    files: Vec<Deliverable>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Deliverable {
    path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

impl Native for PresentTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, Args { mut files }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        let limit = self.max_files.map_or(8, NonZeroUsize::get);
        if !(1..=limit).contains(&files.len()) {
            return Err(ToolError::invalid(format!("present takes 1 to {limit} files")));
        }
        let fs = need::<dyn Fs>(&agent.scope)?;
        let mut lines = Vec::new();
        for Deliverable { path, .. } in &mut files {
            let target = fs.resolve(path, &agent.directory()).await?;
            fs.stat_file(&target).await?.ok_or_else(|| target.not_found())?;
            // A front end may serve the file, so it must be one that the agent could read.
            fs.open(&target, &agent.policy(agent.mode())).await?;
            *path = target.real.to_string_lossy().into_owned();
            lines.push(format!("Presented {}", target.shown));
        }
        let turn = agent.session.turn();
        call.scope.add(Pending(json!({ "turn": turn, "callId": call.id, "files": files })));
        Ok(Output { value: Some(json!({ "turn": turn, "files": files })), ..lines.join("\n").into() })
    }
}
