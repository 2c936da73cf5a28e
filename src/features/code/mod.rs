//! Code mode: the model writes a program that calls its tools, in place of calling them one step at a time.

mod declare;
mod nested;
mod presentation;
mod program;

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use declare::type_of;
pub(crate) use nested::{CALL_EVENT, RESULT_EVENT};
pub(crate) use presentation::Presentation;
use program::{ParallelSubCalls, RunCode};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Guard, Order};

const TOOL: &str = "run_code";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Runtime {
    /// How long a program may take, its tool calls included. By default, as long as they need.
    #[serde(alias = "maxWallMs")]
    timeout_ms: Option<NonZeroU64>,
    /// How long it may compute between two results; 30 s by default.
    compute_ms: Option<NonZeroU64>,
    /// What it may print; 16 MiB by default.
    max_output_bytes: Option<NonZeroUsize>,
}

impl Feature for Runtime {
    const NAME: &'static str = "@deepseek-ai/dsh-ptc-runtime-node";
    const PROVIDES: &'static [&'static str] = &["ptcRuntime", "codeRuntime"];
    const UNUSED: &'static [&'static str] = &[
        "maxTimeoutMs",
        "maxOldGenerationSizeMb",
        "maxMessageBytes",
        "maxPendingCalls",
        "graceMs",
        "launch",
    ];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let millis = |ms: NonZeroU64| Duration::from_millis(ms.get());
        let tool = RunCode {
            timeout: self.timeout_ms.map(millis),
            spin: self.compute_ms.map_or(Duration::from_secs(30), millis),
            output_bytes: self.max_output_bytes.map_or(16 << 20, NonZeroUsize::get),
        };
        at.scope.add_tool(
            TOOL,
            "Run a TypeScript program that calls the tools declared in the system prompt.",
            tool,
        );
        at.scope.listen(Order::Last, presentation::Presenter);
        at.scope.add::<Arc<dyn Guard>>(Arc::new(presentation::Presenter));
        Ok(())
    }
}

/// The host's default.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Tools {
    mode: Option<Presentation>,
    max_parallel_sub_calls: Option<NonZeroUsize>,
}

impl Feature for Tools {
    const NAME: &'static str = "@deepseek-ai/dsh-tools";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if let Some(mode) = self.mode {
            at.scope.add(mode);
        }
        if let Some(count) = self.max_parallel_sub_calls {
            at.scope.add(ParallelSubCalls(count.get()));
        }
        Ok(())
    }
}

/// A preset's choice.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolPresentation {
    mode: Presentation,
}

impl Feature for ToolPresentation {
    const NAME: &'static str = "@deepseek-ai/dsh-agent-tool-presentation";
    const INJECTS: &'static [&'static str] = &["ptcRuntime"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(self.mode);
        Ok(())
    }
}
