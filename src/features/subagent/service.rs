//! The `subagents` service and its rows.

use std::num::NonZeroU16;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::CancellationToken;

use super::child::{Request, SubagentMarker, SubagentProvider};
use super::family::{self, ChildEntry};
use super::news::{Ended, RunStarted, announce};
use crate::agent::{Agent, Generate, Listener, MaxDepth, Next, Order, Purpose, Queue, Service, Status};
use crate::base::{Code, Failure};
use crate::features::{Feature, Mount};
use crate::llm::{Message, Reply};
use crate::sandbox::{ApprovalPolicy, Permissions};
use crate::workflow::AnswerCollector;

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
    ended: oneshot::Receiver<Ended>,
}

impl Run {
    pub(crate) async fn ended(self) -> Ended {
        self.ended.await.expect("the task of a run ends by sending")
    }
}

/// An entry of [`Subagents::list`].
#[derive(Serialize)]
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
        let Request { profile, prompt, route, id } = request;
        let child = profile.create(parent, route, id).await?;
        collector.iter().for_each(|collector| collector.install(&child.scope));
        let (mut run, stop) = (RunStarted::new(&child, &profile), CancellationToken::new());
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
                _ = stopped.run_until_cancelled(sender.closed()) => Err(Failure::new(Code::Aborted, "it was cancelled")),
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
        let child = family::register(parent, profile.create(parent, route, id).await?, profile, Some(first));
        child.followup(prompt);
        Ok((child.id().to_owned(), ended))
    }

    /// Stops a continuable child of `parent`, and unloads it until it is next sent a message.
    pub(crate) async fn release(&self, parent: &Agent, id: &str) {
        if let Some(child) = family::release(parent, id) {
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
            family::children(parent).swap_remove(id).ok_or_else(|| unknown(id))?;
        let child = match agent {
            Some(child) => Arc::clone(&**child),
            None => family::register(parent, profile.reopen(parent, id).await?, profile, None),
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
        for (id, ChildEntry { profile, agent }) in family::children(parent) {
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

fn unknown(id: &str) -> Failure {
    Failure::new(Code::UnknownAgent, format!("{id:?} is not a background subagent of yours; see list_agents"))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Runtime {
    /// Levels of children, however they are started; 3 by default.
    max_depth: Option<u32>,
    /// Subagents that may ask a model at once. The rest wait.
    max_active_subagents: Option<NonZeroU16>,
}

impl Feature for Runtime {
    const NAME: &'static str = "@deepseek-ai/dsh-subagent";
    const PROVIDES: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if at.scope.service::<Subagents>().is_none() {
            at.scope.observe(family::track_children);
        }
        at.scope.provide(Arc::new(Subagents));
        if let Some(limit) = self.max_depth {
            at.scope.add(MaxDepth(limit));
        }
        if let Some(limit) = self.max_active_subagents {
            at.scope.listen(Order::First, RequestLimiter(Semaphore::new(limit.get().into())));
        }
        Ok(())
    }
}

/// Limits concurrent model requests by subagents. A permit covers one request, so a subagent that is waiting
/// for its own children holds none.
struct RequestLimiter(Semaphore);

#[async_trait]
impl Listener<Generate> for RequestLimiter {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let _place = match agent.scope.nearest().filter(|_| hook.purpose == Purpose::Step) {
            Some(SubagentMarker) => self.0.acquire().await.ok(),
            None => None,
        };
        next.run(hook).await
    }
}

/// Starts children that see only their task.
pub(crate) type SpawnProvider = InProcess<false>;
/// Starts children that see their parent's finished turns.
pub(crate) type ForkProvider = InProcess<true>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct InProcess<const FORKS: bool> {
    provider_name: Option<String>,
}

impl<const FORKS: bool> Feature for InProcess<FORKS> {
    const NAME: &'static str = if FORKS {
        "@deepseek-ai/dsh-subagent-fork-in-process"
    } else {
        "@deepseek-ai/dsh-subagent-spawn-in-process"
    };

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let name = self.provider_name.unwrap_or_else(|| if FORKS { "fork" } else { "spawn" }.to_owned());
        at.scope.add(SubagentProvider { name, forks: FORKS });
        Ok(())
    }
}
