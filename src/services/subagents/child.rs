//! The request for a subagent, and how its agent is created or reopened.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SubagentProvider;
use super::descriptor::{self, Lifetime};
use crate::agent::{Agent, OwnedAgent, Preset, Presets, Restriction, Scope, Section, Spec, Text, Variable};
use crate::base::blocking::off_thread;
use crate::base::{Code, Failure, os};
use crate::llm::{Message, Route};
use crate::sandbox::Mode;
use crate::session::{self, JsonlFile, Log, Session};

pub(crate) struct Request {
    pub profile: ChildConfig,
    pub prompt: Arc<Message>,
    /// Defaults to the parent's route.
    pub route: Option<Route>,
    /// The child's id, if the caller has chosen it.
    pub id: Option<String>,
}

/// How a child differs from its parent. It is stored in the parent's log, so that the child can be recreated.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChildConfig {
    /// The name of a [`SubagentProvider`].
    pub provider: String,
    pub label: String,
    pub persona: Option<String>,
    pub tool_filter: Option<Restriction>,
    pub agent_preset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
}

/// Marks the scope of a subagent, as opposed to a workflow's child.
#[derive(Clone)]
pub(crate) struct SubagentMarker;

/// Whether `agent` is offered the subagent tools. Workflow children are not, since each has a single task and
/// the tool descriptions would cost tokens in hundreds of them.
pub(crate) fn may_delegate(agent: &Agent) -> bool {
    (!agent.is_child() || agent.scope.nearest::<SubagentMarker>().is_some()) && agent.may_have_children()
}

impl ChildConfig {
    pub(crate) async fn preset(&self, parent: &Agent) -> Result<Option<Arc<Preset>>, Failure> {
        let Some(id) = &self.agent_preset else { return Ok(None) };
        let unusable = |cause: String| Failure::new(Code::InvalidPreset, format!("agentPreset: {cause}"));
        let presets = parent.scope.service::<dyn Presets>();
        let presets = presets.ok_or_else(|| unusable("there are no presets to choose from".to_owned()))?;
        presets.mount(id).await.map(Some).map_err(|problems| unusable(problems.to_string()))
    }

    /// A misspelt name in `deny` would leave the child a tool that it was not meant to have.
    pub(crate) fn check_filter(&self, scope: &Scope) -> Result<(), Failure> {
        let Some(Restriction { allow, deny }) = &self.tool_filter else { return Ok(()) };
        let tools = scope.tools();
        let mut named = allow.iter().flatten().chain(deny);
        let Some(missing) = named.find(|name| !tools.contains_key(*name)) else { return Ok(()) };
        let known = tools.into_keys().collect::<Vec<_>>().join(", ");
        Err(Failure::new(
            Code::UnknownTool,
            format!("toolFilter names the unknown tool \"{missing}\"; the tools are: {known}"),
        ))
    }

    async fn spec(&self, parent: &Agent) -> Result<Spec, Failure> {
        let mut spec = parent.child_spec()?;
        if let Some(preset) = self.preset(parent).await? {
            spec = spec.under(preset);
        }
        if let Some(cwd) = &self.cwd {
            spec.cwd = workspace(parent, cwd)?;
        }
        self.check_filter(&spec.preset.scope)?;
        // Descendants inherit the filter, or a child could bypass it by delegating.
        spec.inheritance.restrictions.extend(self.tool_filter.clone().map(Arc::new));
        Ok(spec)
    }

    pub(super) async fn create(
        &self,
        parent: &Arc<Agent>,
        lifetime: Lifetime,
        route: Option<Route>,
        id: Option<String>,
    ) -> Result<OwnedAgent, Failure> {
        let (provider, mut spec) =
            (SubagentProvider::find(&parent.scope, &self.provider)?, self.spec(parent).await?);
        if let Some(route) = route {
            spec.route = route;
            spec.check_route()?;
        }
        let id = id.map_or_else(|| Ok(session::new_id()), |id| checked_id(parent, &spec, id))?;
        let session = spec.new_session(id.clone(), Log::new(log_path(&spec, &id), None));
        if let Some(external) = &provider.external {
            provider.check_continuable()?;
            external.seed(parent, &id).await?.write_to(&session)?;
        } else if provider.forks {
            session.seed(&parent.session.events_from(0));
        }
        session.append(descriptor::event(self, lifetime, &spec.route), None);
        let child = Agent::create(spec, session, |scope| self.prepare(scope)).await?;
        child.enter(&if self.cwd.is_some() { child.cwd.clone() } else { parent.directory() })?;
        Ok(child)
    }

    /// Recreates a child from its session log.
    pub(crate) async fn reopen(&self, parent: &Agent, id: &str) -> Result<OwnedAgent, Failure> {
        let mut spec = self.spec(parent).await?;
        let log = log_path(&spec, id);
        let session = off_thread(move || Session::open(&log)).await.map_err(|error| {
            Failure::new(Code::Storage, format!("cannot go on with subagent {id}: {error}"))
        })?;
        spec.route = session.header.route.clone();
        spec.permissions.sandbox = spec.permissions.sandbox.min(session.header.permissions.sandbox);
        Agent::create(spec, session, |scope| self.prepare(scope)).await
    }

    fn prepare(&self, scope: &Scope) {
        scope.add(SubagentMarker);
        self.persona.iter().for_each(|persona| add_persona(scope, persona, "", false));
    }
}

fn log_path(spec: &Spec, id: &str) -> PathBuf {
    spec.logs.join(format!("{id}.jsonl"))
}

/// Resolves a child's workspace. The child can write there, so it must be inside a sandboxed parent's workspace.
fn workspace(parent: &Agent, cwd: &Path) -> Result<PathBuf, Failure> {
    let unusable = |cause: &str| Failure::new(Code::InvalidCwd, format!("cwd {}: {cause}", cwd.display()));
    let folder = os::canonicalize(parent.directory().join(cwd).join("."))
        .map_err(|error| unusable(&error.to_string()))?;
    if parent.mode() != Mode::DangerFullAccess && !folder.starts_with(&parent.cwd) {
        return Err(unusable("it is outside the workspace of a sandboxed parent"));
    }
    Ok(folder)
}

/// Checks that a caller-chosen id is unused, and is safe as the file name of the child's log.
fn checked_id(parent: &Agent, spec: &Spec, id: String) -> Result<String, Failure> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    if !(1..=128).contains(&id.len()) || !id.chars().all(is_plain) {
        let message = format!("a child's id is 1 to 128 letters, digits and `-_.:`, and not {id:?}");
        return Err(Failure::new(Code::InvalidChildId, message));
    }
    if JsonlFile::exists(&log_path(spec, &id)) || parent.host().agents().iter().any(|agent| agent.id() == id)
    {
        return Err(Failure::new(Code::DuplicateChild, format!("there is already an agent {id}")));
    }
    Ok(id)
}

/// Changes to the parent's route.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct AgentOptions {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub max_tokens: Option<NonZeroU64>,
}

impl AgentOptions {
    pub(crate) fn over(&self, mut route: Route) -> Route {
        self.provider.iter().for_each(|provider| route.set_provider(provider));
        Route {
            model: self.model.clone().unwrap_or(route.model),
            reasoning_effort: self.reasoning_effort.clone().or(route.reasoning_effort),
            max_tokens: self.max_tokens.map(NonZeroU64::get).or(route.max_tokens),
            ..route
        }
    }
}

/// Adds a persona. It overrides one from an outer scope, since their sections have the same names.
pub(crate) fn add_persona(scope: &Scope, prefix: &str, suffix: &str, complete: bool) {
    scope.add(Section { complete, ..Section::new("deployment:persona", 0.0, prefix) });
    scope.add(Section::new("deployment:persona-suffix", 10_200.0, suffix));
}

/// Like [`add_persona`], for text in which `{{name}}` is not a variable. A variable's value is not expanded again.
pub(crate) fn add_literal_persona(scope: &Scope, text: Arc<str>) {
    scope.add(Variable { name: "agent_persona".to_owned(), value: Text::Fixed(text) });
    add_persona(scope, "{{agent_persona}}", "", false);
}
