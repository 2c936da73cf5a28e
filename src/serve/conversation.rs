//! One open session, as a front end drives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::feed::Feed;
use super::running::RunningCommands;
use super::{Ask, PartialReply, PendingInput, Response, Subscription, user_shell};
use crate::agent::OwnedAgent;
use crate::base::Failure;
use crate::harness::{self, Harness};
use crate::llm::{Block, Message, Role, Route, Source};
use crate::services::{permission, shell};
use crate::session::Body;

/// Dropping it stops its work and closes its log.
pub(crate) struct Conversation {
    pub agent: OwnedAgent,
    pub harness: Arc<Harness>,
    pub(super) feed: Arc<Feed>,
    pub(super) commands: RunningCommands,
}

impl Conversation {
    pub(crate) fn id(&self) -> &str {
        self.agent.id()
    }

    /// Sends the user's message, after the context that is `attached` to it. In a turn, it joins the next step.
    pub(crate) fn steer(&self, message: Arc<Message>, attached: Option<Arc<Message>>) -> Result<(), Failure> {
        self.agent.steer(message, attached)
    }

    /// What the user has sent and the model has not read, oldest first.
    pub(crate) fn pending(&self) -> Vec<PendingInput> {
        self.agent.pending()
    }

    /// Removes a pending message, and returns its text for the input box. `None` if it is too late.
    pub(crate) fn take_back(&self, id: &str) -> Option<String> {
        self.agent.take_back(id)
    }

    /// Runs a command as the user. How it ends, even by [`cancel`](Self::cancel), is told by its cards.
    pub(crate) async fn run_shell(&self, command: &str) -> Result<(), Failure> {
        let command = command.trim();
        self.track(&format!("!{command}"), user_shell::run(&self.agent, command)).await.unwrap_or(Ok(()))
    }

    /// Does the `work` of a command. Meanwhile the status lists its `line`, and [`cancel`](Self::cancel) stops it.
    pub(crate) async fn track<T>(&self, line: &str, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.commands.track(line, work).await
    }

    /// The last lines so far of each command that is running, by the id of its call.
    pub(crate) fn live_output(&self) -> BTreeMap<String, String> {
        shell::live_output(&self.agent)
    }

    pub(crate) fn set_permission(&self, name: &str) -> Result<(), Failure> {
        permission::switch(&self.agent, name)
    }

    /// Queues a turn without looking for a slash command, and returns the queued message.
    pub(crate) fn send(&self, content: Vec<Block>) -> Arc<Message> {
        let message = Arc::new(Message::new(Role::User, content, Source::new("user")));
        self.agent.followup(message.clone());
        message
    }

    /// Subscribes to the conversation: its history, then each update. Several subscribers are allowed.
    pub(crate) fn follow(&self) -> Subscription {
        self.feed.follow(&self.agent)
    }

    pub(crate) fn partial(&self) -> PartialReply {
        self.feed.partial()
    }

    /// The approvals and questions that are waiting for the user.
    pub(crate) fn asks(&self) -> Vec<Arc<Ask>> {
        self.feed.asks()
    }

    /// Fails if the ask is no longer open, or the response is not of its kind.
    pub(crate) fn answer(&self, ask: u64, response: Response) -> Result<(), Failure> {
        self.feed.answer(ask, response)
    }

    /// Cancels the current turn and the user's commands. Messages that were waiting become [returned](PendingInput).
    pub(crate) fn cancel(&self) {
        self.commands.stop();
        self.agent.cancel();
    }

    /// Whether no turn has started, so that it can be replaced by a session with another preset.
    pub(crate) fn is_blank(&self) -> bool {
        self.agent.session.latest(|body| matches!(body, Body::TurnStart(_)).then_some(())).is_none()
    }

    /// `choice` is `MODEL` or `PROVIDER/MODEL`. It takes effect from the next request.
    pub(crate) fn set_model(&self, choice: &str) -> Route {
        let route = harness::route(&self.agent.scope, self.agent.route(), Some(choice));
        self.agent.set_route(route.clone());
        route
    }

    /// The models that its providers know by name, each as `PROVIDER/MODEL`.
    pub(crate) fn models(&self) -> Vec<String> {
        harness::model_choices(&self.agent.scope, &self.agent.route())
    }
}
