//! Broadcasts a conversation's updates, in order, to its subscribers.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::asks::Asker;
use super::{Ask, AskKind, Response};
use crate::agent::{Agent, Approve, Notice, Order, PartialReply, Scope, Status};
use crate::base::{Code, Failure};
use crate::llm::{Delta, describe_wait};
use crate::services::questions::AskUser;
use crate::session::{Body, Event};

#[derive(Clone, Debug)]
pub(crate) enum Update {
    /// A log event. A reply's event replaces the `Text` and `Reasoning` deltas before it.
    Event(Arc<Event>),
    Text(String),
    Reasoning(String),
    /// The request is being retried: discard the deltas received so far.
    Retry(Failure),
    /// The request waits for the provider. The text says why and for how long.
    Wait(String),
    Status(Status),
    Asked(Arc<Ask>),
    /// The approval or question with this id was answered, or its turn was cancelled.
    Settled(u64),
}

/// A snapshot of a conversation. `updates` continues from it with no gap and no duplicate.
pub(crate) struct Subscription {
    pub events: Vec<Arc<Event>>,
    pub asks: Vec<Arc<Ask>>,
    /// Ends when the conversation does.
    pub updates: mpsc::UnboundedReceiver<Update>,
}

#[derive(Default)]
pub(super) struct Feed(Mutex<State>);

#[derive(Default)]
struct State {
    followers: Vec<mpsc::UnboundedSender<Update>>,
    /// The sequence number of the first event not yet published.
    next_seq: u64,
    partial: PartialReply,
    /// Why the request under way is being tried again.
    retry: Option<String>,
    asks: Vec<(Arc<Ask>, oneshot::Sender<Response>)>,
    last_ask: u64,
}

impl State {
    fn asks(&self) -> Vec<Arc<Ask>> {
        self.asks.iter().map(|(ask, _)| ask.clone()).collect()
    }

    fn publish(&mut self, update: &Update) {
        self.retry = match update {
            Update::Retry(failure) => Some(failure.message.clone()),
            Update::Wait(wait) => Some(wait.clone()),
            // Such as a message that the user sends meanwhile.
            Update::Event(event) if matches!(event.body, Body::Other { .. }) => self.retry.take(),
            _ => None,
        };
        self.followers.retain(|follower| follower.send(update.clone()).is_ok());
    }

    /// Plugins append from another thread, so notices can arrive out of order. Events are therefore read from the log.
    fn catch_up(&mut self, agent: &Agent) {
        for event in agent.session.events_from(self.next_seq) {
            if matches!(event.body, Body::Assistant(_) | Body::StepEnd(_)) {
                self.partial = PartialReply::default();
            }
            self.next_seq += 1;
            self.publish(&Update::Event(event));
        }
    }

    fn notice(&mut self, agent: &Agent, notice: &Notice<'_>) {
        let update = match *notice {
            Notice::Started | Notice::Event(_) => return self.catch_up(agent),
            Notice::Disposed => return self.followers.clear(),
            Notice::Status(status) => Update::Status(status),
            Notice::Delta(delta) => {
                self.partial.apply(delta);
                match delta {
                    Delta::Text(text) => Update::Text(text.to_owned()),
                    Delta::Reasoning(text) => Update::Reasoning(text.to_owned()),
                    Delta::Retry(failure) => Update::Retry(failure.clone()),
                    Delta::Wait { cause, delay, outage } => Update::Wait(describe_wait(cause, delay, outage)),
                }
            }
            _ => return,
        };
        self.publish(&update);
    }
}

impl Feed {
    pub(super) fn install(self: &Arc<Self>, scope: &Scope, answers: bool) {
        let feed = self.clone();
        scope.observe(move |agent, notice| feed.0.lock().notice(agent, notice));
        if answers {
            scope.listen::<Approve>(Order::Last, Asker(self.clone()));
            scope.listen::<AskUser>(Order::Last, Asker(self.clone()));
        }
    }

    pub(super) fn follow(&self, agent: &Agent) -> Subscription {
        let (state, (follower, updates)) = (&mut *self.0.lock(), mpsc::unbounded_channel());
        state.catch_up(agent);
        state.followers.push(follower);
        let mut events = agent.session.events_from(0);
        events.truncate(state.next_seq as usize);
        Subscription { events, asks: state.asks(), updates }
    }

    pub(super) fn partial(&self) -> PartialReply {
        self.0.lock().partial.clone()
    }

    pub(super) fn retry(&self) -> Option<String> {
        self.0.lock().retry.clone()
    }

    pub(super) fn asks(&self) -> Vec<Arc<Ask>> {
        self.0.lock().asks()
    }

    /// Waits for the user's response. Dropping the future withdraws the request.
    pub(super) async fn ask(&self, call_id: &str, wanted: AskKind) -> Response {
        let (reply, response) = oneshot::channel();
        let id = {
            let state = &mut *self.0.lock();
            state.last_ask += 1;
            let ask = Arc::new(Ask { id: state.last_ask, call_id: call_id.to_owned(), wanted });
            state.asks.push((ask.clone(), reply));
            state.publish(&Update::Asked(ask));
            state.last_ask
        };
        scopeguard::defer! {
            let state = &mut *self.0.lock();
            state.asks.retain(|(ask, _)| ask.id != id);
            state.publish(&Update::Settled(id));
        }
        response.await.unwrap_or(Response::Dismiss)
    }

    pub(super) fn answer(&self, id: u64, response: Response) -> Result<(), Failure> {
        let asks = &mut self.0.lock().asks;
        let open = asks.iter().position(|(ask, _)| ask.id == id && ask.wanted.takes(&response));
        let open = open.ok_or_else(|| Failure::new(Code::NotAsked, "nothing is waiting for that answer"))?;
        // The turn may have just ended. A late answer is not an error.
        let _ = asks.remove(open).1.send(response);
        Ok(())
    }
}
