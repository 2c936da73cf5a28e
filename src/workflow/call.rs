//! The parsed arguments of one `agent()` call, and the id that it has in the journal.

use std::borrow::Cow;
use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::agent_types::Definition;
use super::command::CommandLine;
use crate::base::shortened;
use crate::llm::Route;
use crate::script::Meta;

const LABEL_CHARS: usize = 60;

#[derive(Deserialize)]
pub(super) struct AgentCall {
    pub work: Work,
    /// The phase that the script was in.
    phase: Option<String>,
    pub options: Options,
    /// The agent in Markdown that `agentType` names.
    #[serde(skip)]
    agent: Option<Arc<Definition>>,
}

#[derive(Deserialize)]
pub(super) enum Work {
    #[serde(rename = "prompt")]
    Prompt(String),
    #[serde(rename = "run")]
    Command(CommandLine),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Options {
    label: Option<String>,
    phase: Option<String>,
    pub schema: Option<Box<RawValue>>,
    provider: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    /// The id of a preset, the name of an agent in Markdown, or that of a provider that runs another program.
    pub agent_type: Option<String>,
    pub isolation: Option<Isolation>,
    pub check: Option<CommandLine>,
    pub tries: Option<NonZeroU32>,
    pub writes: Option<Vec<String>>,
    pub max_steps: Option<NonZeroU32>,
    pub timeout_ms: Option<NonZeroU64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Isolation {
    Worktree,
}

/// A hash of everything that affects a call's answer. The label and the phase are not included.
pub(super) type CallKey = u128;

/// Identifies a call across all attempts at a run. Identical calls are numbered in the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct CallId {
    pub(super) key: CallKey,
    pub(super) occurrence: u32,
}

impl CallId {
    /// The seed for `Math.random` after this call's answer. It does not depend on the order of earlier answers.
    pub(super) fn seed(self, run: u64) -> u64 {
        fastrand::Rng::with_seed(run ^ self.key as u64).u64(..)
            ^ fastrand::Rng::with_seed(self.occurrence.into()).u64(..)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}-{}", self.key, self.occurrence)
    }
}

impl From<CallId> for String {
    fn from(id: CallId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for CallId {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (key, occurrence) = text.split_once('-').unwrap_or((&text, ""));
        Ok(Self { key: u128::from_str_radix(key, 16)?, occurrence: occurrence.parse()? })
    }
}

impl AgentCall {
    pub(super) fn parse(request: &RawValue) -> Result<Self, String> {
        let call: Self = serde_path_to_error::deserialize(request).map_err(|error| {
            let cause = error.inner().to_string().replace("unknown field", "unknown option");
            let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
            format!("agent(): {}: {cause}", error.path().to_string().trim_start_matches("work."))
        })?;
        call.validate().map(|()| call).map_err(|cause| format!("agent(): {cause}"))
    }

    fn validate(&self) -> Result<(), String> {
        let options = &self.options;
        options
            .check
            .iter()
            .try_for_each(CommandLine::validate)
            .map_err(|cause| format!("options.check: {cause}"))?;
        let Work::Command(command) = &self.work else { return Ok(()) };
        command.validate().map_err(|cause| format!("run: {cause}"))?;
        let for_models = [
            ("schema", options.schema.is_some()),
            ("provider", options.provider.is_some()),
            ("model", options.model.is_some()),
            ("effort", options.effort.is_some()),
            ("agentType", options.agent_type.is_some()),
            ("check", options.check.is_some()),
            ("tries", options.tries.is_some()),
            ("maxSteps", options.max_steps.is_some()),
        ];
        match for_models.iter().find(|(_, is_set)| *is_set) {
            Some((name, _)) => {
                Err(format!("a command asks no model, so it takes no `{name}`; leave that out"))
            }
            None => Ok(()),
        }
    }

    /// Takes the agent's settings for the options that the call leaves out.
    pub(super) fn set_agent(&mut self, agent: Arc<Definition>) {
        let options = &mut self.options;
        options.effort = options.effort.take().or_else(|| agent.effort.clone());
        options.max_steps = options.max_steps.or(agent.max_steps);
        options.isolation = options.isolation.or(agent.isolation);
        self.agent = Some(agent);
    }

    /// Adds to an error about the route that the cause may be in the agent's file, and not in the script.
    pub(super) fn with_agent_file(&self, mut cause: String) -> String {
        let agent = self.agent.iter().filter(|agent| agent.model.is_some() || agent.effort.is_some());
        cause.extend(agent.map(|agent| format!("\n  see `model` and `effort` in {}", agent.file)));
        cause
    }

    /// The prompt, or the command.
    pub(super) fn text(&self) -> Cow<'_, str> {
        match &self.work {
            Work::Prompt(prompt) => prompt.into(),
            Work::Command(command) => command.to_string().into(),
        }
    }

    pub(super) fn phase(&self) -> &str {
        self.options.phase.as_ref().or(self.phase.as_ref()).map_or("", String::as_str)
    }

    pub(super) fn label(&self) -> String {
        self.options
            .label
            .clone()
            .unwrap_or_else(|| shortened(self.text().trim().lines().next().unwrap_or_default(), LABEL_CHARS))
    }

    /// The run's route, changed by the call's phase in `meta` and then by the call.
    pub(super) fn route(&self, mut route: Route, meta: Option<&Meta>) -> Route {
        let phase = meta.and_then(|meta| meta.phases.iter().find(|phase| phase.title == self.phase()));
        if let Some(provider) =
            self.options.provider.as_ref().or(phase.and_then(|phase| phase.provider.as_ref()))
        {
            route.set_provider(provider);
        }
        if let Some(model) = self.options.model.as_ref().or(phase.and_then(|phase| phase.model.as_ref())) {
            route.model.clone_from(model);
        }
        route.reasoning_effort = self.options.effort.clone().or(route.reasoning_effort);
        route
    }

    /// Journals store these keys, so the hash input must never change. A new option must add nothing when it is unset.
    pub(super) fn key(&self, route: &Route) -> CallKey {
        let Options { schema, agent_type, isolation, check, writes, .. } = &self.options;
        let (prompt, run) = match &self.work {
            Work::Prompt(prompt) => (Some(prompt.as_str()), None),
            Work::Command(command) => (None, Some(json!(command).to_string())),
        };
        let check = check.as_ref().map(|command| json!(command).to_string());
        let writes = writes.as_ref().map(|paths| json!(paths).to_string());
        let agent = self
            .agent
            .as_ref()
            .map(|agent| json!([agent.persona, agent.tools, agent.is_read_only]).to_string());
        // The limits are left out, so that raising one does not run the finished children again.
        let parts = [
            ("prompt", prompt),
            ("provider", prompt.and(Some(route.provider.as_str()))),
            ("model", prompt.and(Some(route.model.as_str()))),
            ("effort", prompt.and(route.reasoning_effort.as_deref())),
            ("schema", schema.as_deref().map(RawValue::get)),
            ("agentType", agent_type.as_deref()),
            ("isolation", isolation.map(|Isolation::Worktree| "worktree")),
            ("run", run.as_deref()),
            ("check", check.as_deref()),
            ("writes", writes.as_deref()),
            ("agent", agent.as_deref()),
        ];
        let mut hash = Sha256::new();
        for (name, value) in parts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            hash.update(format!("{name} {}\n", value.len()));
            hash.update(value);
        }
        u128::from_be_bytes(*hash.finalize().first_chunk().expect("a digest has 32 bytes"))
    }
}
