//! The config row of a subagent tool, and validation of the tools and presets that it names.

use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::routes::AllowedModels;
use super::tool::Delegation;
use crate::agent::{Agent, Created, Listener, MaxDepth, Next, Order, Restriction, Service, Tool};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::services::subagents::{
    AgentOptions, ChildConfig, Program, ProgramTool, SubagentProvider, Subagents,
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SubagentTool {
    /// `spawn`, `fork`, or one that an earlier row registers, such as `codex`.
    provider: String,
    tool_name: Option<String>,
    enable_run_in_background: Option<bool>,
    pub(super) background_mode: Option<BackgroundMode>,
    pub(super) agent_options: Option<AgentOptions>,
    persona: Option<String>,
    tool_filter: Option<Restriction>,
    /// The preset of the children, in place of their parent's.
    agent_preset: Option<String>,
    /// The presets that a call may choose from.
    #[serde(default)]
    pub(super) allowed_agent_presets: Vec<String>,
    /// A call may choose among the models that the `subagent-model-selection` settings allow.
    #[serde(default, alias = "modelSelectionSettings")]
    model_selection: bool,
    max_depth: Option<Depth>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum BackgroundMode {
    /// A child in the background is a job.
    OneShot,
    /// A child goes to the background unless the call says otherwise.
    Continuable,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number or `provider-managed`")]
enum Depth {
    Limit(u32),
    Unset(ProviderManaged),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ProviderManaged {
    ProviderManaged,
}

impl SubagentTool {
    pub(super) fn name(&self) -> &str {
        self.tool_name.as_deref().unwrap_or("subagent")
    }

    pub(super) fn has_background(&self) -> bool {
        self.enable_run_in_background != Some(false)
    }

    pub(super) fn profile(&self, label: String, chosen_preset: Option<String>) -> ChildConfig {
        ChildConfig {
            provider: self.provider.clone(),
            label,
            persona: self.persona.clone(),
            tool_filter: self.tool_filter.clone(),
            agent_preset: chosen_preset.or_else(|| self.agent_preset.clone()),
            cwd: None,
        }
    }
}

impl Feature for SubagentTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-subagent";
    const INJECTS: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(mut self, at: &Mount<'_>) -> anyhow::Result<()> {
        let (scope, name) = (at.scope, self.name().to_owned());
        let SubagentProvider { forks, is_continuable, .. } = SubagentProvider::find(scope, &self.provider)?;
        if !is_continuable {
            ensure!(
                self.background_mode.replace(BackgroundMode::OneShot) != Some(BackgroundMode::Continuable),
                "the children of the provider `{}` take no more messages; set `backgroundMode: one-shot`",
                self.provider
            );
        }
        if let Some(program) = Program::find(scope, &self.provider) {
            program.refuse(&[
                ("persona", self.persona.is_some()),
                ("toolFilter", self.tool_filter.is_some()),
                ("agentPreset", self.agent_preset.is_some()),
                ("allowedAgentPresets", !self.allowed_agent_presets.is_empty()),
                ("agentOptions", self.agent_options.is_some()),
                ("modelSelection", self.model_selection),
            ])?;
            scope.add(ProgramTool { provider: self.provider.clone(), tool: name.clone() });
        }
        ensure!(!(forks && self.model_selection), "a fork keeps its parent's model; remove modelSelection");
        ensure!(
            scope.home().own::<Arc<dyn Tool>>().iter().all(|tool| tool.schema().name != name),
            "there is a tool called `{name}` already; give this one another toolName"
        );
        if let Some(Depth::Limit(limit)) = self.max_depth {
            scope.add(MaxDepth(limit));
        }
        let routes = scope.nearest::<AllowedModels>().filter(|_| self.model_selection);
        if let Some(routes) = routes.clone() {
            scope.add_tool("list_subagent_models", "List the models that a subagent may be given.", routes);
        }
        if self.tool_filter.is_some() || self.agent_preset.is_some() || !self.allowed_agent_presets.is_empty()
        {
            let presets = self.allowed_agent_presets.iter().cloned().map(Some).chain([None]);
            let profiles = presets.map(|preset| self.profile(String::new(), preset)).collect();
            scope.listen(Order::First, Check { tool: name, profiles });
        }
        scope.add::<Arc<dyn Tool>>(Arc::new(Delegation::new(self, forks, routes, scope.clone())));
        Ok(())
    }
}

/// Validates the tools and presets that a row names, after all rows are mounted and before the first request.
struct Check {
    tool: String,
    profiles: Vec<ChildConfig>,
}

#[async_trait]
impl Listener<Created> for Check {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Created,
        next: Next<'_, Created>,
    ) -> Result<(), Failure> {
        next.run(hook).await?;
        if agent.is_child() {
            return Ok(());
        }
        if self.profiles.iter().any(|profile| profile.tool_filter.is_some()) {
            agent.scope.started().await;
        }
        for profile in &self.profiles {
            let checked = profile
                .preset(agent)
                .await
                .and_then(|preset| profile.check_filter(&preset.as_ref().unwrap_or(&*agent.preset).scope));
            checked.map_err(|failure| Failure {
                message: format!("the row of the tool `{}`: {failure}", self.tool),
                ..failure
            })?;
        }
        Ok(())
    }
}
