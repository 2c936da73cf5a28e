//! The models that an agent may choose for a child.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{Agent, Call, Effect, Native, Output, ToolError};
use crate::features::{Feature, Mount};
use crate::services::subagents::may_delegate;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct ModelSelection {
    enabled: bool,
    allowed_models: Vec<Choice>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Choice {
    pub provider: String,
    pub model: String,
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

impl Feature for ModelSelection {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-subagent/model-selection-settings";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if self.enabled {
            anyhow::ensure!(
                !self.allowed_models.is_empty(),
                "allowedModels is empty; list a provider and a model, or set `enabled: false`"
            );
            at.scope.add(AllowedModels(self.allowed_models.into()));
        }
        Ok(())
    }
}

/// The allowed models. This type also implements the `list_subagent_models` tool.
#[derive(Clone)]
pub(super) struct AllowedModels(Arc<[Choice]>);

impl AllowedModels {
    pub(super) fn check(&self, choice: &Choice) -> Result<(), ToolError> {
        if self.0.contains(choice) {
            return Ok(());
        }
        let allowed = self.0.iter().map(Choice::to_string).collect::<Vec<_>>().join(", ");
        Err(ToolError::invalid(format!(
            "child LLM route \"{choice}\" is not allowed for this Session; these are: {allowed}"
        )))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NoArgs {}

impl Native for AllowedModels {
    type Args = NoArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        may_delegate(agent)
    }

    async fn run(&self, _: NoArgs, _: &Arc<Call>) -> Result<Output, ToolError> {
        let lines =
            self.0.iter().map(|Choice { provider, model }| format!("provider: {provider}, model: {model}"));
        Ok(lines.collect::<Vec<_>>().join("\n").into())
    }
}
