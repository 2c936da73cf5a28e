//! The hook points of a turn, in the order in which they run.

use std::mem::take;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Agent, Approval, Assembly, Call, Hook, Notice, Tool, ToolResult};
use crate::base::Failure;
use crate::llm::{Caller, Delta, Message, Reply, Request, Route};
use crate::sandbox::Mode;
use crate::session::Step;

/// Implements [`Hook`] for a payload whose default needs nothing but the payload.
macro_rules! plain_hook {
    ($payload:ty => $outcome:ty, |$hook:pat_param| $default:expr) => {
        impl Hook for $payload {
            type Outcome = $outcome;

            async fn finish(&mut self, _: &Arc<Agent>) -> Result<$outcome, Failure> {
                let $hook = self;
                Ok($default)
            }
        }
    };
}

/// `agent/created`: the agent exists and has had no input yet.
pub(crate) struct Created;
plain_hook!(Created => (), |_| ());

/// `system-prompt/assemble`
pub(crate) struct Assemble(pub Assembly);
plain_hook!(Assemble => Assembly, |hook| take(&mut hook.0));

/// `agent/pre-step`: decides which messages enter the history. `None` refuses the step.
pub(crate) struct PreStep {
    pub step: Step,
    pub messages: Vec<Arc<Message>>,
}
plain_hook!(PreStep => Option<Vec<Arc<Message>>>, |hook| Some(hook.messages.clone()));

/// `agent/request`
pub(crate) struct ChooseRoute {
    pub step: Step,
    pub route: Route,
}
plain_hook!(ChooseRoute => Route, |hook| hook.route.clone());

/// `llm/stream`
pub(crate) struct Generate {
    pub request: Request,
    pub purpose: Purpose,
    /// Whether observers get the deltas of the reply.
    pub watched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Purpose {
    /// The request is a step of the agent's own conversation.
    Step,
    /// A side request by a feature or plugin, such as a summary. It may be made from inside another request, so it
    /// must not wait for the concurrency slot that the outer request holds.
    Aside,
}

tokio::task_local! {
    static ASKING_SESSION: String;
}

impl Generate {
    /// Inside an adapter: the id of the session whose request it is answering, if an agent made the request.
    pub(crate) fn asking_session() -> Option<String> {
        ASKING_SESSION.try_with(String::clone).ok()
    }

    pub(crate) fn new(request: Request, purpose: Purpose) -> Self {
        Self { request, purpose, watched: purpose == Purpose::Step }
    }
}

impl Hook for Generate {
    type Outcome = Reply;

    async fn finish(&mut self, agent: &Arc<Agent>) -> Result<Reply, Failure> {
        let provider = agent.scope.provider(&self.request.route.provider)?;
        let (observers, watched) = (agent.observers(), self.watched);
        let sink = |delta: Delta<'_>| {
            if watched || matches!(delta, Delta::Wait { .. }) {
                observers.iter().for_each(|observer| observer.notice(agent, &Notice::Delta(delta)));
            }
        };
        let caller = if agent.is_child() { Caller::Child } else { Caller::Session };
        let reply = ASKING_SESSION
            .scope(agent.id().to_owned(), provider.complete(&self.request, caller, &sink))
            .await?;
        let answered =
            Notice::Answered { route: &self.request.route, usage: reply.usage, purpose: self.purpose };
        observers.iter().for_each(|observer| observer.notice(agent, &answered));
        Ok(reply)
    }
}

/// `agent/request-error`: the provider has given up. `true` asks for the request to be built and sent again.
pub(crate) struct RequestFailed {
    pub step: Step,
    pub failure: Failure,
}
plain_hook!(RequestFailed => bool, |_| false);

/// A listener can add to the call's scope what the later listeners and the guards need to know.
pub(crate) struct Prepare(pub Arc<Call>);
plain_hook!(Prepare => (), |_| ());

/// `tools/pre-execute`
pub(crate) struct PreExecute(pub Arc<Call>);
plain_hook!(PreExecute => Verdict, |_| Verdict::Allow);

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Verdict {
    Allow,
    Deny { reason: String },
    Ask { reason: Option<String> },
}

/// `approval/request`: a front end that can ask its user answers here.
pub(crate) struct Approve {
    pub call: Arc<Call>,
    pub reason: String,
    /// The wider sandbox mode that the call wants, if that is why it asks.
    pub mode: Option<Mode>,
}
plain_hook!(Approve => Approval, |_| Approval::Unavailable);

/// `tools/execute`
pub(crate) struct Execute {
    pub call: Arc<Call>,
    pub tool: Arc<dyn Tool>,
}

impl Hook for Execute {
    type Outcome = ToolResult;

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<ToolResult, Failure> {
        Ok(self.tool.run(&self.call).await.into())
    }
}

/// `tools/post-execute`
pub(crate) struct PostExecute {
    pub call: Arc<Call>,
    pub result: ToolResult,
}
plain_hook!(PostExecute => ToolResult, |hook| hook.result.clone());

/// `agent/turn-stopping`: a listener can keep the turn going by queueing input for the next step.
pub(crate) struct TurnStopping {
    pub turn: u32,
}
plain_hook!(TurnStopping => (), |_| ());
