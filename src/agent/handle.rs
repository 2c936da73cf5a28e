//! The public interface of an agent: send it input, wait for it, cancel it.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::inbox::Inbox;
use super::replaceable::Replaceable;
use super::{Host, Installer, MaxDepth, Notice, Preset, Queue, Scope, Spec, turn};
use crate::base::{Failure, catch_panic};
use crate::llm::{Message, Route};
use crate::session::{Body, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Idle,
    Running,
}

pub(crate) struct Agent {
    pub session: Session,
    pub scope: Scope,
    pub preset: Replaceable<Arc<Preset>>,
    pub cwd: PathBuf,
    pub(super) spec: Mutex<Spec>,
    pub(super) control: Mutex<Control>,
    status: watch::Sender<Status>,
    /// The number of background tasks that will wake this agent when they finish.
    expected: watch::Sender<usize>,
    /// Held for the length of a turn.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct Control {
    pub inbox: Inbox,
    /// Cancels the turn under way.
    pub cancel: CancellationToken,
    is_running: bool,
    pub disposed: bool,
}

/// The one owner of an agent. Dropping it cancels the agent and releases what it holds.
pub(crate) struct OwnedAgent(Arc<Agent>);

impl Deref for OwnedAgent {
    type Target = Arc<Agent>;

    fn deref(&self) -> &Arc<Agent> {
        &self.0
    }
}

impl Drop for OwnedAgent {
    fn drop(&mut self) {
        let is_running = {
            let mut control = self.control.lock();
            control.disposed = true;
            control.is_running
        };
        self.cancel();
        if !is_running {
            self.release();
        }
    }
}

impl Agent {
    /// `prepare` adds to the agent's own scope before the `Created` hook runs.
    pub(crate) async fn create(
        spec: Spec,
        session: Session,
        prepare: impl FnOnce(&Scope),
    ) -> Result<OwnedAgent, Failure> {
        let spec = spec.after_switches(&session).await?;
        let scope = spec.preset.scope.child();
        spec.inheritance.install(&scope);
        prepare(&scope);
        let agent = OwnedAgent(Arc::new(Self {
            session,
            scope,
            preset: Replaceable::new(spec.preset.clone()),
            cwd: spec.cwd.clone(),
            spec: Mutex::new(spec),
            control: Mutex::default(),
            status: watch::Sender::new(Status::Idle),
            expected: watch::Sender::new(0),
            turn: tokio::sync::Mutex::new(()),
        }));
        agent.host().agents.lock().insert(agent.scope.id(), Arc::downgrade(&agent));
        agent.run_inherited_setup().await?;
        agent.run_own_created().await?;
        agent.notify(&Notice::Started);
        // A listener may queue a turn of its own ahead of the task.
        agent.settle().await;
        Ok(agent)
    }

    pub(crate) fn id(&self) -> &str {
        &self.session.header.id
    }

    pub(crate) fn host(&self) -> &Arc<Host> {
        &self.preset.host
    }

    pub(crate) fn is_child(&self) -> bool {
        self.session.header.delegation_depth > 0
    }

    pub(crate) fn status(&self) -> Status {
        *self.status.borrow()
    }

    pub(crate) fn route(&self) -> Route {
        self.spec.lock().route.clone()
    }

    /// Checks for errors that would fail every request, such as a missing key, before any work starts.
    pub(crate) fn check_route(&self) -> Result<(), Failure> {
        let route = self.route();
        self.scope.provider(&route.provider)?.adapter.check(&route)
    }

    pub(crate) fn may_have_children(&self) -> bool {
        MaxDepth::check(&self.scope, self.session.header.delegation_depth + 1).is_ok()
    }

    pub(crate) fn child_spec(&self) -> Result<Spec, Failure> {
        MaxDepth::check(&self.scope, self.session.header.delegation_depth + 1)?;
        let mut spec = self.spec.lock().clone();
        spec.permissions.sandbox = self.mode();
        spec.child(Some(self.id()))
    }

    /// It reaches the descendants that start from now on.
    pub(crate) fn install_in_descendants(&self, installer: Installer) {
        self.spec.lock().inheritance.installers.push(installer);
    }

    /// Queues a turn.
    pub(crate) fn followup(self: &Arc<Self>, message: Arc<Message>) {
        self.send(message, Queue::NextTurn, true);
    }

    /// Adds context to the next step, without waking the agent.
    pub(crate) fn inject(self: &Arc<Self>, message: Arc<Message>) {
        self.send(message, Queue::NextStep, false);
    }

    pub(crate) fn send(self: &Arc<Self>, message: Arc<Message>, queue: Queue, wake: bool) {
        let must_start = {
            let mut control = self.control.lock();
            if control.disposed {
                return;
            }
            control.inbox.queue(queue).push_back(message.clone());
            control.inbox.steered |= wake && queue == Queue::NextStep;
            let must_start = wake && !std::mem::replace(&mut control.is_running, true);
            if must_start {
                self.status.send_replace(Status::Running);
            }
            must_start
        };
        self.notify(&Notice::Inserted(&message, queue));
        if must_start {
            self.start();
        }
    }

    fn start(self: &Arc<Self>) {
        self.notify(&Notice::Status(Status::Running));
        self.host().spawn(self.clone().drive());
    }

    async fn drive(self: Arc<Self>) {
        let disposed = loop {
            let _turn = self.turn.lock().await;
            let cancel = {
                let mut control = self.control.lock();
                if !control.inbox.wants_turn() {
                    control.is_running = false;
                    self.status.send_replace(Status::Idle);
                    break control.disposed;
                }
                control.cancel = CancellationToken::new();
                control.cancel.clone()
            };
            // A turn reports its own panics. What is left is an observer of its end, and that must not hang the agent.
            let _ = catch_panic(Box::pin(turn::run(&self, &cancel))).await;
            // An observer of the turn's end may queue another turn.
            cancel.run_until_cancelled(self.settle()).await;
        };
        self.notify(&Notice::Status(Status::Idle));
        if disposed {
            self.release();
        }
    }

    fn release(self: &Arc<Self>) {
        self.host().agents.lock().shift_remove(&self.scope.id());
        self.notify(&Notice::Disposed);
        self.warn_if_unsaved(self.session.flush());
        self.scope.clear();
    }

    /// Cancels the current turn. Queued input is kept, and starts the next turn.
    pub(crate) fn interrupt(&self) {
        self.control.lock().cancel.cancel();
    }

    pub(crate) async fn idle(&self) {
        // The sender is a field of `self`, so the channel cannot close.
        let _ = self.status.subscribe().wait_for(|status| *status == Status::Idle).await;
    }

    /// Registers background work that will wake this agent. Drop the guard after waking it.
    pub(crate) fn expect_wakeup(&self) -> impl Send + Sync + use<> {
        self.expected.send_modify(|count| *count += 1);
        scopeguard::guard(self.expected.clone(), |expected| expected.send_modify(|count| *count -= 1))
    }

    pub(crate) fn expects_wakeup(&self) -> bool {
        *self.expected.borrow() > 0
    }

    /// Resolves when it is idle, and nothing is going to wake it.
    pub(crate) async fn finished(&self) {
        loop {
            self.idle().await;
            // A plugin may start another turn when this one ends.
            self.settle().await;
            // The sender is a field of `self`, so the channel cannot close.
            let _ = self.expected.subscribe().wait_for(|count| *count == 0).await;
            if self.status() == Status::Idle {
                return;
            }
        }
    }

    /// Waits for the current turn to end. No other starts while the guard is held.
    pub(crate) async fn between_turns(&self) -> impl Send + use<'_> {
        self.turn.lock().await
    }

    /// Runs until nothing is left to do, and gives the last thing that the model said.
    pub(crate) async fn ask(self: &Arc<Self>, message: Arc<Message>) -> Result<String, Failure> {
        self.followup(message);
        self.finished().await;
        self.answer()
    }

    /// Like [`Self::ask`], with no new message. The history must end in a user message or in tool results.
    pub(crate) async fn proceed(self: &Arc<Self>) -> Result<String, Failure> {
        let must_start = {
            let mut control = self.control.lock();
            control.inbox.proceeds = true;
            self.status.send_replace(Status::Running);
            !std::mem::replace(&mut control.is_running, true)
        };
        if must_start {
            self.start();
        }
        self.finished().await;
        self.answer()
    }

    /// The model's final text in the latest turn, or the error that ended that turn.
    pub(crate) fn answer(&self) -> Result<String, Failure> {
        let end = self.session.latest(|body| match body {
            Body::TurnEnd(ended) => Some(ended.reason.clone()),
            _ => None,
        });
        end.unwrap_or(crate::session::TurnEnd::Aborted).into_result()?;
        Ok(self.last_reply_text())
    }

    pub(crate) fn last_reply_text(&self) -> String {
        let words = self.session.latest(|body| match body {
            Body::Assistant(responded) => Some(responded.message.text()),
            Body::TurnStart(_) => Some(String::new()),
            _ => None,
        });
        words.unwrap_or_default()
    }
}
