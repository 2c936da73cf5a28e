//! One open session, as a front end drives it.

use std::sync::Arc;

use super::feed::Feed;
use super::{Ask, PartialReply, Response, Subscription};
use crate::agent::OwnedAgent;
use crate::base::Failure;
use crate::harness::{self, Harness};
use crate::llm::{Block, Message, Role, Route, Source};
use crate::services::commands;
use crate::session::Body;

/// Dropping it stops its work and closes its log.
pub(crate) struct Conversation {
    pub agent: OwnedAgent,
    pub harness: Arc<Harness>,
    pub(super) feed: Arc<Feed>,
}

impl Conversation {
    pub(crate) fn id(&self) -> &str {
        self.agent.id()
    }

    /// Handles a line from the user. A slash command returns its result; any other text queues a turn.
    pub(crate) async fn submit(&self, line: &str) -> Option<Result<String, Failure>> {
        commands::submit(&self.agent, line).await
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

    /// Cancels the current turn and discards the queued ones. The session stays open.
    pub(crate) fn cancel(&self) {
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
