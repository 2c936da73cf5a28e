//! The `subagents` service.

use std::sync::Arc;

use serde::Serialize;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::background::{self, ChildEntry};
use super::child::Request;
use super::descriptor::Lifetime;
use super::events::{Ended, RunStarted, announce};
use super::external;
use super::provider::SubagentProvider;
use crate::agent::{Agent, Queue, Service, Status};
use crate::base::{Code, Failure};
use crate::llm::Message;
use crate::sandbox::{ApprovalPolicy, Permissions};
use crate::services::structured::AnswerCollector;

/// Starts children and sends them messages. The [`Ended`] hook runs each time one finishes.
pub(crate) struct Subagents;

impl Service for Subagents {
    const NAME: &'static str = "subagents";
}

/// A child that gives one answer. Dropping this cancels it.
pub(crate) struct Run {
    pub id: String,
    /// Cancels the child without dropping the run, so that `ended` can still be awaited.
    pub stop: CancellationToken,
    pub(super) ended: oneshot::Receiver<Ended>,
}

impl Run {
    pub(crate) async fn ended(self) -> Ended {
        self.ended.await.expect("the task of a run ends by sending")
    }
}

/// An entry of [`Subagents::list`].
#[derive(Serialize)]
#[serde(tag = "kind", rename = "child")]
pub(crate) struct ListedChild {
    pub id: String,
    pub label: String,
    /// `running`, `idle`, or `ready` for one that is only on disk.
    pub status: &'static str,
    pub parent: String,
    /// 1 for a child of the agent that asked.
    pub depth: u32,
    #[serde(skip)]
    agent: Option<Arc<Agent>>,
}

impl Subagents {
    /// Starts a child that gives one answer. With a `collector`, the answer is structured output that matches its schema.
    pub(crate) async fn start(
        &self,
        parent: &Arc<Agent>,
        request: Request,
        collector: Option<Arc<AnswerCollector>>,
    ) -> Result<Run, Failure> {
        if let Some(provider) = SubagentProvider::find(&parent.scope, &request.profile.provider)?.external {
            let schema = collector.map(|collector| collector.schema.clone());
            return external::start(&*provider, parent, request, schema).await;
        }
        let Request { profile, prompt, route, id } = request;
        let child = profile.create(parent, Lifetime::OneShot, route, id).await?;
        collector.iter().for_each(|collector| collector.install(&child.scope));
        let (mut run, stop) = (RunStarted::new(child.id(), &profile.provider), CancellationToken::new());
        announce(parent, &mut run).await;
        let (id, (mut sender, ended)) = (child.id().to_owned(), oneshot::channel());
        let (parent, stopped) = (parent.clone(), stop.clone());
        parent.host().clone().spawn(async move {
            let work = async {
                match collector {
                    Some(collector) => collector.obtain(&child, prompt).await.map(Some),
                    None => child.ask(prompt).await.map(|_| None),
                }
            };
            let answer = tokio::select! {
                biased;
                _ = stopped.run_until_cancelled(sender.closed()) => Err(cancelled()),
                answer = work => answer,
            };
            let mut ended = Ended::new(&child, run, answer.clone().err());
            ended.structured = answer.unwrap_or_default();
            drop(child);
            announce(&parent, &mut ended).await;
            // The receiver is gone if the run was dropped.
            let _ = sender.send(ended);
        });
        Ok(Run { id, stop, ended })
    }

    /// Starts a background child that wakes its parent each time it finishes. Returns the child's id, and a
    /// receiver for its first result.
    pub(crate) async fn start_continuable(
        &self,
        parent: &Arc<Agent>,
        Request { profile, prompt, route, id }: Request,
    ) -> Result<(String, oneshot::Receiver<Ended>), Failure> {
        let (first, ended) = oneshot::channel();
        let child = profile.create(parent, Lifetime::Continuable, route, id).await?;
        let child = background::register(parent, child, profile, Some(first));
        child.followup(prompt);
        Ok((child.id().to_owned(), ended))
    }

    /// Stops a continuable child of `parent`, and unloads it until it is next sent a message.
    pub(crate) async fn release(&self, parent: &Agent, id: &str) {
        if let Some(child) = background::release(parent, id) {
            child.idle().await;
        }
    }

    /// Gives a message to a continuable child of `parent`, and wakes it.
    pub(crate) async fn followup(
        &self,
        parent: &Arc<Agent>,
        id: &str,
        message: Arc<Message>,
        queue: Queue,
    ) -> Result<(), Failure> {
        let ChildEntry { profile, agent } =
            background::children(parent).swap_remove(id).ok_or_else(|| unknown(id))?;
        let child = match agent {
            Some(child) => Arc::clone(&**child),
            None => background::register(parent, profile.reopen(parent, id).await?, profile, None),
        };
        // The user may have narrowed the parent's sandbox since the child began.
        let sandbox = child.mode().min(parent.mode());
        child.set_permissions(Permissions { sandbox, approval: ApprovalPolicy::Never });
        child.send(message, queue, true);
        Ok(())
    }

    /// Interrupts a continuable descendant's turn. Returns whether it was running.
    pub(crate) fn interrupt(&self, ancestor: &Agent, id: &str) -> Result<bool, Failure> {
        let listed =
            self.list(ancestor).into_iter().find(|listed| listed.id == id).ok_or_else(|| unknown(id))?;
        let running = listed.agent.filter(|agent| agent.status() == Status::Running);
        Ok(running.inspect(|agent| agent.interrupt()).is_some())
    }

    /// The continuable descendants of `parent`, each before its own children.
    pub(crate) fn list(&self, parent: &Agent) -> Vec<ListedChild> {
        let mut all = Vec::new();
        for (id, ChildEntry { profile, agent }) in background::children(parent) {
            let agent = agent.map(|child| Arc::clone(&**child));
            let status = match agent.as_ref().map(|agent| agent.status()) {
                Some(Status::Running) => "running",
                Some(Status::Idle) => "idle",
                None => "ready",
            };
            let below = agent.as_ref().map(|agent| self.list(agent)).unwrap_or_default();
            all.push(ListedChild {
                id,
                label: profile.label,
                status,
                parent: parent.id().to_owned(),
                depth: 1,
                agent,
            });
            all.extend(below.into_iter().map(|listed| ListedChild { depth: listed.depth + 1, ..listed }));
        }
        all
    }
}

pub(super) fn cancelled() -> Failure {
    Failure::new(Code::Aborted, "it was cancelled")
}

fn unknown(id: &str) -> Failure {
    Failure::new(Code::UnknownAgent, format!("{id:?} is not a background subagent of yours; see list_agents"))
}
