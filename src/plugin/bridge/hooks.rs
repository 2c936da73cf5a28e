//! A JavaScript listener as a link in a hook's chain.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::callback::Step;
use super::{Bridge, Callback, Function, Methods, misuse};
use crate::agent::{
    Agent, Approve, Assemble, ChooseRoute, Created, Execute, Generate, Hook, Listener, Next, Notice, Order,
    PostExecute, PreExecute, PreStep, RequestFailed, ScopeId, TurnStopping,
};
use crate::base::{Code, Failure};
use crate::llm::{Block, Delta, Reply, Route};
use crate::services::fs::observed::{Intent, Observed};
use crate::services::questions::AskUser;
use crate::services::subagents::{Ended, RunStarted};
use crate::session;

/// How a hook's payload and outcome are converted to and from JavaScript.
pub(super) trait Waterfall: Hook<Outcome: Sync> + Sync {
    /// What a listener may have changed in the payload by the time that it calls `next()`.
    type Change: DeserializeOwned + Send;
    type Answer: DeserializeOwned + Send;
    /// The rest of the chain may wait for the user, and is dropped if the listener answers first.
    const ASKS_USER: bool = false;

    fn show(&self, bridge: &Arc<Bridge>) -> Value;

    fn change(&mut self, _change: Self::Change, _bridge: &Bridge) -> Result<(), Failure> {
        Ok(())
    }

    fn show_outcome(&self, outcome: &Self::Outcome, bridge: &Arc<Bridge>) -> Value;

    /// `inner` is what the rest of the chain gave, if it ran.
    fn outcome(
        &self,
        answer: Self::Answer,
        inner: Option<Self::Outcome>,
        bridge: &Bridge,
    ) -> Result<Self::Outcome, Failure>;
}

struct WaterfallListener(Callback);

#[async_trait]
impl<H: Waterfall> Listener<H> for WaterfallListener {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut H,
        next: Next<'_, H>,
    ) -> Result<H::Outcome, Failure> {
        let (bridge, mut task, mut inner) = (&self.0.bridge, self.0.task(), None);
        // JavaScript can compute most default outcomes itself, which saves the last listener a round trip.
        let mut step = task.start(Some(agent), &(hook.show(bridge), next.is_default())).await?;
        loop {
            match step {
                Step::Done(answer) => return hook.outcome(answer, inner, bridge),
                Step::Ask(change) => hook.change(change, bridge)?,
            }
            let outcome = tokio::select! {
                biased;
                outcome = next.run(hook) => outcome,
                returned = task.returned(), if H::ASKS_USER => {
                    returned.and(Err(Failure::new(Code::Aborted, "the request was answered first by a plugin")))
                }
            };
            let shown =
                outcome.as_ref().map(|outcome| hook.show_outcome(outcome, bridge)).map_err(Clone::clone);
            inner = outcome.ok();
            step = task.resume(shown).await?;
        }
    }
}

/// A listener may rewrite the reply, so streaming is held back and observers get only the final reply.
struct StreamListener(WaterfallListener);

#[async_trait]
impl Listener<Generate> for StreamListener {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let watched = std::mem::take(&mut hook.watched);
        let reply = self.0.handle(agent, hook, next).await?;
        for block in reply.content.iter().filter(|_| watched) {
            match block {
                Block::Text { text } => agent.notify(&Notice::Delta(Delta::Text(text))),
                Block::Reasoning { text, .. } => agent.notify(&Notice::Delta(Delta::Reasoning(text))),
                _ => {}
            }
        }
        Ok(reply)
    }
}

/// A hook whose listeners are awaited in turn, and decide nothing.
trait Serial: Hook<Outcome = ()> {
    fn show(&self) -> Value;
}

impl Serial for Created {
    fn show(&self) -> Value {
        json!({})
    }
}

impl Serial for TurnStopping {
    fn show(&self) -> Value {
        json!({ "turn": self.turn })
    }
}

impl Serial for RunStarted {
    fn show(&self) -> Value {
        json!(self)
    }
}

impl Serial for Ended {
    fn show(&self) -> Value {
        json!(self)
    }
}

struct SerialListener(Callback);

#[async_trait]
impl<H: Serial> Listener<H> for SerialListener {
    async fn handle(&self, agent: &Arc<Agent>, hook: &mut H, next: Next<'_, H>) -> Result<(), Failure> {
        self.0.call::<IgnoredAny>(Some(agent), &hook.show()).await?;
        next.run(hook).await
    }
}

#[derive(Deserialize)]
struct Listen {
    scope: ScopeId,
    event: String,
    prepend: bool,
    listener: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.later(
        "hooks.chooseRoute",
        async |request, (agent, step, route): (ScopeId, session::Step, Route)| {
            request.bridge.agent(agent)?.run_hook(&mut ChooseRoute { step, route }).await
        },
    );
    methods.now("hooks.listen", |bridge, Listen { scope, event, prepend, listener }| {
        let (listener, scope) = (listener.bind(bridge), bridge.scope(scope)?);
        let order = if prepend { Order::First } else { Order::Last };
        Ok(bridge.hold_registered(match &*event {
            "agent/created" => scope.bind::<Created>(order, SerialListener(listener)),
            "agent/turn-stopping" => scope.listen::<TurnStopping>(order, SerialListener(listener)),
            "subagent/start" => scope.listen::<RunStarted>(order, SerialListener(listener)),
            "subagent/end" => scope.listen::<Ended>(order, SerialListener(listener)),
            "system-prompt/assemble" => scope.listen::<Assemble>(order, WaterfallListener(listener)),
            "agent/pre-step" => scope.bind::<PreStep>(order, WaterfallListener(listener)),
            "agent/request" => scope.listen::<ChooseRoute>(order, WaterfallListener(listener)),
            "llm/stream" => scope.bind::<Generate>(order, StreamListener(WaterfallListener(listener))),
            "agent/request-error" => scope.listen::<RequestFailed>(order, WaterfallListener(listener)),
            "approval/request" => scope.listen::<Approve>(order, WaterfallListener(listener)),
            "user-questions/request" => scope.listen::<AskUser>(order, WaterfallListener(listener)),
            "tools/pre-execute" => scope.bind::<PreExecute>(order, WaterfallListener(listener)),
            "tools/execute" => scope.bind::<Execute>(order, WaterfallListener(listener)),
            "tools/post-execute" => scope.bind::<PostExecute>(order, WaterfallListener(listener)),
            "fs/write-intent" | "fs/edit-intent" => scope.bind::<Intent>(order, WaterfallListener(listener)),
            "fs/observed" => scope.bind::<Observed>(order, WaterfallListener(listener)),
            _ => return Err(misuse(format!("{event} is not a hook"))),
        }))
    });
}
