//! The `ask_user_question` tool.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Feature, Mount};
use crate::agent::{Call, Effect, Native, Output, ToolError};
use crate::services::questions::{Question, ask};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AskTool {}

impl Feature for AskTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-ask-user";
    const UNUSED: &'static [&'static str] = &["mode", "timeout"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let description = "Ask the user 1-3 questions that you cannot settle by looking, and wait for the answers. \
                           Put the option that you recommend first.";
        at.scope.add_tool("ask_user_question", description, self);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    questions: Vec<Question>,
}

impl Native for AskTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, Args { questions }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        Ok(Output::json(json!({ "answers": ask(call, questions).await? })))
    }
}
