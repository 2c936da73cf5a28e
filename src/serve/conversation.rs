//! One open session, as a front end drives it.

use std::sync::Arc;

use super::feed::Feed;
use super::{Ask, Following, Partial, Response};
use crate::agent::Owned;
use crate::builtin::commands;
use crate::compose::{self, Harness};
use crate::llm::{Block, Failure, Message, Role, Route, Source};
use crate::session::Body;

/// Dropping it stops its work and closes its log.
pub(crate) struct Conversation {
    pub agent: Owned,
    pub harness: Arc<Harness>,
    pub(super) feed: Arc<Feed>,
}

impl Conversation {
    pub(crate) fn id(&self) -> &str {
        self.agent.id()
    }

    /// Takes what the user typed. A command gives its result; anything else gets a turn.
    pub(crate) async fn submit(&self, line: &str) -> Option<Result<String, Failure>> {
        commands::submit(&self.agent, line).await
    }

    /// Queues a turn for content that is never a command, and gives its message.
    pub(crate) fn send(&self, content: Vec<Block>) -> Arc<Message> {
        let message = Arc::new(Message::new(Role::User, content, Source::new("user")));
        self.agent.followup(message.clone());
        message
    }

    /// All that has happened, and then each change. Any number may follow at once.
    pub(crate) fn follow(&self) -> Following {
        self.feed.follow(&self.agent)
    }

    pub(crate) fn partial(&self) -> Partial {
        self.feed.partial()
    }

    /// What waits for the user.
    pub(crate) fn asks(&self) -> Vec<Arc<Ask>> {
        self.feed.asks()
    }

    /// Fails if the ask is no longer open, or the response is not of its kind.
    pub(crate) fn answer(&self, ask: u64, response: Response) -> Result<(), Failure> {
        self.feed.answer(ask, response)
    }

    /// Stops the turn under way and forgets those that wait. The session goes on.
    pub(crate) fn cancel(&self) {
        self.agent.cancel();
    }

    /// Whether it has had no turn, so that another with a different preset can take its place.
    pub(crate) fn is_blank(&self) -> bool {
        self.agent.session.latest(|body| matches!(body, Body::TurnStart(_)).then_some(())).is_none()
    }

    /// `choice` is `MODEL` or `PROVIDER/MODEL`. It holds from the next request.
    pub(crate) fn set_model(&self, choice: &str) -> Route {
        let route = compose::route(&self.agent.scope, self.agent.route(), Some(choice));
        self.agent.set_route(route.clone());
        route
    }

    /// The models that its providers know by name, each as `PROVIDER/MODEL`.
    pub(crate) fn models(&self) -> Vec<String> {
        self.agent.scope.models()
    }
}
