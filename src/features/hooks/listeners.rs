//! Where in a turn each event happens, and what its outcome does there.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::json;

use super::event::{AGENT_TYPE, Event, RESUME, STARTUP};
use super::outcome::{Decision, Outcome};
use super::runner::{Runner, Subject, project_folder};
use super::tools;
use crate::agent::{
    Agent, Call, Execute, Guard, Listener, Next, Order, PreStep, Queue, Scope, ScopeId, ToolError,
    ToolResult, TurnStopping,
};
use crate::base::{Code, Failure, os};
use crate::llm::{Block, Message, Role, Source};
use crate::sandbox::resolve;
use crate::services::InDryRun;

/// How often in one turn hooks may send the agent back to work.
const MAX_STOP_BLOCKS: u32 = 8;

/// One mounted row.
pub(super) struct Hooks {
    /// Tells this row's state in an agent from another row's.
    pub id: ScopeId,
    pub runner: Runner,
    /// The hooks file, with links resolved.
    pub path: PathBuf,
}

/// What one row remembers of one agent.
#[derive(Default)]
struct State {
    has_started: bool,
    /// For the next step that happens.
    contexts: Vec<String>,
    turn: u32,
    /// Why that turn must end.
    halt: Option<String>,
    stop_blocks: u32,
}

impl Hooks {
    /// All of it also binds descendants that run under another preset.
    pub(super) fn install(self: &Arc<Self>, scope: &Scope) {
        scope.bind::<PreStep>(Order::First, self.clone());
        // A guard, since one listener can overrule another.
        scope.add::<Arc<dyn Guard>>(self.clone());
        // Not `PostExecute`, which also sees the calls that were denied.
        if self.runner.has(Event::PostToolUse) {
            scope.bind::<Execute>(Order::First, self.clone());
        }
        scope.bind::<TurnStopping>(Order::Last, self.clone());
    }

    fn state<T>(&self, agent: &Agent, access: impl FnOnce(&mut State) -> T) -> T {
        let (turn, rows) = (agent.session.turn(), agent.scope.state::<Mutex<HashMap<ScopeId, State>>>());
        let mut rows = rows.lock();
        let state = rows.entry(self.id).or_default();
        if state.turn != turn {
            (state.turn, state.halt, state.stop_blocks) = (turn, None, 0);
        }
        access(state)
    }

    /// Keeps the context for the next step, and notes a wish to end the turn.
    fn remember(&self, agent: &Agent, event: Event, outcome: &mut Outcome) {
        let ended = format!("a {} hook ended the turn", event.name());
        let halt =
            outcome.halt.as_ref().map(|why| if why.is_empty() { ended } else { format!("{ended}: {why}") });
        self.state(agent, |state| {
            state.contexts.append(&mut outcome.contexts);
            state.halt = state.halt.take().or(halt);
        });
    }

    fn check_halt(&self, agent: &Agent) -> Result<(), Failure> {
        self.state(agent, |state| state.halt.clone())
            .map_or(Ok(()), |why| Err(Failure::new(Code::Blocked, why)))
    }

    fn source(&self) -> Source {
        Source::new("plugin").with("plugin", format!("hooks-{}", self.runner.options.program.name()))
    }

    /// It runs before the first step, so that its context is in the first request and an unused agent costs nothing.
    async fn start(&self, agent: &Arc<Agent>) {
        let source = if agent.session.messages().is_empty() { STARTUP } else { RESUME };
        let (event, subject, fields) = match agent.is_child() {
            true => (Event::SubagentStart, AGENT_TYPE, json!({})),
            false => (Event::SessionStart, source, json!({ "source": source })),
        };
        let mut outcome = self.runner.run(agent, event, Subject::Name(subject), fields).await;
        self.remember(agent, event, &mut outcome);
        self.state(agent, |state| state.has_started = true);
    }

    async fn submit(&self, agent: &Arc<Agent>, prompt: String) -> Result<(), Failure> {
        let event = Event::UserPromptSubmit;
        let mut outcome = self.runner.run(agent, event, Subject::Name(""), json!({ "prompt": prompt })).await;
        if outcome.objects() {
            return Err(Failure::new(Code::Blocked, outcome.explain("blocked by UserPromptSubmit hook")));
        }
        if outcome.halt.is_some() {
            outcome.contexts.clear();
        }
        self.remember(agent, event, &mut outcome);
        self.check_halt(agent)
    }

    /// Whether a file tool's call would change the hooks file, or a script that guards.
    fn changes_hooks(&self, call: &Call) -> bool {
        let Some(path) = tools::written_path(call).map(|path| resolve(&path)) else { return false };
        let folder = project_folder(&call.agent);
        let mut scripts = self.runner.hooks.iter().flat_map(|(_, scripts)| scripts);
        os::same_path(&path, &self.path)
            || scripts.any(|script| os::same_path(&path, &resolve(&folder.join(&script.path))))
    }
}

#[async_trait]
impl Listener<PreStep> for Arc<Hooks> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PreStep,
        next: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        // A first step with no input makes no request, and context must not cause one.
        if (hook.step.step == 1 && hook.messages.is_empty()) || agent.scope.nearest::<InDryRun>().is_some() {
            return next.run(hook).await;
        }
        if !self.state(agent, |state| state.has_started) {
            self.start(agent).await;
        }
        self.check_halt(agent)?;
        let from_user = hook.messages.iter().filter(|message| message.source.is_user());
        let prompts: Vec<_> = from_user.map(|message| message.text()).collect();
        if !prompts.is_empty() {
            self.submit(agent, prompts.join("\n\n")).await?;
        }
        let Some(mut messages) = next.run(hook).await? else { return Ok(None) };
        let contexts = self.state(agent, |state| std::mem::take(&mut state.contexts));
        if !contexts.is_empty() {
            let content = vec![Block::text(contexts.join("\n\n"))];
            messages.push(Arc::new(Message::new(Role::User, content, self.source())));
        }
        Ok(Some(messages))
    }
}

#[async_trait]
impl Guard for Hooks {
    async fn deny_reason(&self, call: &Arc<Call>) -> Result<Option<String>, Failure> {
        let (agent, event) = (&call.agent, Event::PreToolUse);
        self.check_halt(agent)?;
        let mut outcome = self.runner.run(agent, event, Subject::Call(call), json!({})).await;
        self.remember(agent, event, &mut outcome);
        if outcome.decision == Decision::Block {
            return Ok(Some(outcome.explain("blocked by PreToolUse hook")));
        }
        self.check_halt(agent)?;
        if outcome.decision == Decision::Ask {
            call.approve(outcome.explain("a PreToolUse hook asks"), None).await?;
        }
        if self.changes_hooks(call) {
            call.approve("it changes a file of the hooks".to_owned(), None).await?;
        }
        Ok(None)
    }
}

#[async_trait]
impl Listener<Execute> for Arc<Hooks> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Execute,
        next: Next<'_, Execute>,
    ) -> Result<ToolResult, Failure> {
        let (mut result, event) = (next.run(hook).await?, Event::PostToolUse);
        let fields = json!({ "tool_response": result.text() });
        let mut outcome = self.runner.run(agent, event, Subject::Call(&hook.call), fields).await;
        self.remember(agent, event, &mut outcome);
        if outcome.objects() {
            let text = outcome.explain("the call ran, but its result was blocked by PostToolUse hook");
            return Ok(ToolError::new(Code::Denied, text).into());
        }
        if let Some(text) = outcome.tool_output {
            // A program would otherwise read what the hook has replaced.
            (result.output.value, result.output.structure) = (None, None);
            result.error.iter_mut().for_each(|error| error.message.clone_from(&text));
            result.output.content = vec![Block::text(text)];
        }
        Ok(result)
    }
}

#[async_trait]
impl Listener<TurnStopping> for Arc<Hooks> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut TurnStopping,
        next: Next<'_, TurnStopping>,
    ) -> Result<(), Failure> {
        self.check_halt(agent)?;
        let event = if agent.is_child() { Event::SubagentStop } else { Event::Stop };
        let blocks = self.state(agent, |state| state.stop_blocks);
        let fields =
            json!({ "stop_hook_active": blocks > 0, "last_assistant_message": agent.last_reply_text() });
        let mut outcome = self.runner.run(agent, event, Subject::Name(AGENT_TYPE), fields).await;
        // The turn is ending, which is all that `continue: false` asks for.
        let goes_on = outcome.halt.take().is_none() && outcome.objects();
        self.remember(agent, event, &mut outcome);
        if goes_on {
            let name = event.name();
            if blocks >= MAX_STOP_BLOCKS {
                let what = format!("a {name} hook still objects after {MAX_STOP_BLOCKS} more tries");
                let failure = Failure::new(Code::Blocked, outcome.explain(&what));
                // An answer that fits a child's schema stands even if its turn then fails.
                if agent.is_child() {
                    agent.host().env.warnings.warn(&failure);
                }
                return Err(failure);
            }
            self.state(agent, |state| state.stop_blocks += 1);
            let text = outcome.explain(&format!("Go on, since a {name} hook objects"));
            agent.send(Message::context(self.source().with("form", "notice"), text), Queue::NextStep, true);
        }
        next.run(hook).await
    }
}
