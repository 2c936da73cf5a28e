//! The parsed arguments of one `agent()` call, and the id that it has in the journal.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::llm::Route;
use crate::script::Meta;

const LABEL_CHARS: usize = 60;

#[derive(Deserialize)]
pub(super) struct AgentCall {
    pub prompt: String,
    /// The phase that the script was in.
    phase: Option<String>,
    pub options: Options,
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
    /// The id of a preset.
    pub agent_type: Option<String>,
    pub isolation: Option<Isolation>,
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
        serde_path_to_error::deserialize(request).map_err(|error| {
            let cause = error.inner().to_string().replace("unknown field", "unknown option");
            let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
            format!("agent(): {}: {cause}", error.path())
        })
    }

    pub(super) fn phase(&self) -> &str {
        self.options.phase.as_ref().or(self.phase.as_ref()).map_or("", String::as_str)
    }

    pub(super) fn label(&self) -> String {
        self.options.label.clone().unwrap_or_else(|| {
            let line = self.prompt.trim().lines().next().unwrap_or_default();
            line.char_indices()
                .nth(LABEL_CHARS)
                .map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
        })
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
        let Options { schema, agent_type, isolation, .. } = &self.options;
        let parts = [
            ("prompt", Some(self.prompt.as_str())),
            ("provider", Some(&route.provider)),
            ("model", Some(&route.model)),
            ("effort", route.reasoning_effort.as_deref()),
            ("schema", schema.as_deref().map(RawValue::get)),
            ("agentType", agent_type.as_deref()),
            ("isolation", isolation.map(|Isolation::Worktree| "worktree")),
        ];
        let mut hash = Sha256::new();
        for (name, value) in parts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            hash.update(format!("{name} {}\n", value.len()));
            hash.update(value);
        }
        u128::from_be_bytes(*hash.finalize().first_chunk().expect("a digest has 32 bytes"))
    }
}
