//! One child: what it is asked, how it is made, and how it ends.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Hook, Owned, Preset, Presets, Restriction, Scope, Spec};
use crate::builtin::prompt::add_persona;
use crate::llm::{Block, Failure, Message, Route};
use crate::session::{self, Log, Session};

pub(crate) struct Request {
    pub profile: Profile,
    pub prompt: Arc<Message>,
    /// The parent's, if unset.
    pub route: Option<Route>,
}

/// What sets a child apart from its parent. The parent's log keeps it, so that the child can be made again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Profile {
    /// The name of a [`Provider`].
    pub provider: String,
    pub label: String,
    pub persona: Option<String>,
    pub tool_filter: Option<Restriction>,
    pub agent_preset: Option<String>,
}

/// A way to start a child.
#[derive(Clone)]
pub(crate) struct Provider {
    pub name: String,
    /// The child starts with its parent's finished turns.
    pub forks: bool,
}

impl Provider {
    pub(crate) fn find(scope: &Scope, name: &str) -> Result<Self, Failure> {
        let known = scope.all::<Self>();
        known.iter().rfind(|provider| provider.name == name).cloned().ok_or_else(|| {
            let known = known.iter().map(|provider| provider.name.as_str()).collect::<Vec<_>>().join(", ");
            Failure::new("NO_PROVIDER", format!("there is no subagent provider `{name}`; there are: {known}"))
        })
    }
}

/// Marks the scope of a subagent, as opposed to a workflow's child.
#[derive(Clone)]
pub(super) struct Delegate;

/// A workflow's child has one job, and hundreds of them would pay for the descriptions.
pub(super) fn may_delegate(agent: &Agent) -> bool {
    (!agent.is_child() || agent.scope.nearest::<Delegate>().is_some()) && agent.may_have_children()
}

impl Profile {
    pub(super) async fn preset(&self, parent: &Agent) -> Result<Option<Arc<Preset>>, Failure> {
        let Some(id) = &self.agent_preset else { return Ok(None) };
        let unusable = |cause: String| Failure::new("INVALID_PRESET", format!("agentPreset: {cause}"));
        let presets = parent.scope.service::<dyn Presets>();
        let presets = presets.ok_or_else(|| unusable("there are no presets to choose from".to_owned()))?;
        presets.mount(id).await.map(Some).map_err(|problems| unusable(problems.to_string()))
    }

    /// A misspelt name in `deny` would leave the child a tool that it was not meant to have.
    pub(super) fn check_filter(&self, scope: &Scope) -> Result<(), Failure> {
        let Some(Restriction { allow, deny }) = &self.tool_filter else { return Ok(()) };
        let tools = scope.tools();
        let mut named = allow.iter().flatten().chain(deny);
        let Some(missing) = named.find(|name| !tools.contains_key(*name)) else { return Ok(()) };
        let known = tools.into_keys().collect::<Vec<_>>().join(", ");
        Err(Failure::new(
            "UNKNOWN_TOOL",
            format!("toolFilter names the unknown tool \"{missing}\"; the tools are: {known}"),
        ))
    }

    async fn spec(&self, parent: &Agent) -> Result<Spec, Failure> {
        let mut spec = parent.child_spec()?;
        if let Some(preset) = self.preset(parent).await? {
            spec = spec.under(preset);
        }
        self.check_filter(&spec.preset.scope)?;
        // It binds descendants too, or a child could have another do what it may not.
        if let Some(filter) = self.tool_filter.clone().map(Arc::new) {
            spec.heritage.push(Arc::new(move |scope| drop(scope.add(filter.clone()))));
        }
        Ok(spec)
    }

    pub(super) async fn create(&self, parent: &Agent, route: Option<Route>) -> Result<Owned, Failure> {
        let (provider, mut spec) = (Provider::find(&parent.scope, &self.provider)?, self.spec(parent).await?);
        if let Some(route) = route {
            spec.route = route;
            spec.check_route()?;
        }
        let id = session::new_id();
        let session = spec.new_session(id.clone(), Log::new(log_path(&spec, &id), None));
        if provider.forks {
            session.seed(&parent.session.events_from(0));
        }
        Agent::create(spec, session, |scope| self.prepare(scope)).await
    }

    /// Makes the child of an earlier process again from its log.
    pub(super) async fn reopen(&self, parent: &Agent, id: &str) -> Result<Owned, Failure> {
        let mut spec = self.spec(parent).await?;
        let session = Session::open(&log_path(&spec, id))
            .map_err(|error| Failure::new("STORAGE", format!("cannot go on with subagent {id}: {error}")))?;
        spec.route = session.header.route.clone();
        spec.permissions.sandbox = spec.permissions.sandbox.min(session.header.permissions.sandbox);
        Agent::create(spec, session, |scope| self.prepare(scope)).await
    }

    fn prepare(&self, scope: &Scope) {
        scope.add(Delegate);
        self.persona.iter().for_each(|persona| add_persona(scope, persona, "", false));
    }
}

fn log_path(spec: &Spec, id: &str) -> PathBuf {
    spec.logs.join(format!("{id}.jsonl"))
}

/// `subagent/end`: a child has run out of work. It is a hook of the parent.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ended {
    pub id: String,
    pub provider: String,
    pub stop_reason: &'static str,
    pub last_assistant_message: Vec<Block>,
    pub error: Option<Failure>,
}

impl Hook for Ended {
    type Outcome = ();

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<(), Failure> {
        Ok(())
    }
}

impl Ended {
    pub(super) fn new(child: &Agent, profile: &Profile, error: Option<Failure>) -> Self {
        let stop_reason = match error.as_ref().map(|failure| failure.code.as_str()) {
            None => "completed",
            Some("ABORTED") => "aborted",
            Some("MAX_TOKENS") => "max-tokens",
            Some("BLOCKED") => "refusal",
            Some(_) => "error",
        };
        let words = Some(child.last_words()).filter(|words| !words.trim().is_empty());
        Self {
            id: child.id().to_owned(),
            provider: profile.provider.clone(),
            stop_reason,
            last_assistant_message: words.into_iter().map(Block::text).collect(),
            error,
        }
    }

    pub(super) async fn announce(&mut self, parent: &Arc<Agent>) {
        if let Err(failure) = parent.run_hook(self).await {
            parent.host().env.warnings.warn(format_args!("a listener of subagent/end failed: {failure}"));
        }
    }

    /// The child's answer, or why it has none together with what it did say.
    pub(crate) fn answer(self) -> Result<String, Failure> {
        let words = crate::llm::text_of(&self.last_assistant_message);
        match self.error {
            None if words.is_empty() => Err(Failure::new("EMPTY_RESPONSE", "it ended without an answer")),
            None => Ok(words),
            Some(failure) if words.is_empty() => Err(failure),
            Some(failure) => {
                Err(Failure { message: format!("{failure}\nIts last words:\n{words}"), ..failure })
            }
        }
    }
}
