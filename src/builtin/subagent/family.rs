//! An agent's continuable children. Its scope owns them, so they end when it does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::child::Profile;
use super::news::{Began, Ended, announce};
use super::report;
use crate::agent::{Agent, Notice, Owned, Queue, Status};
use crate::llm::{Message, Source};
use crate::session::Body;

/// The event that a parent records each time that a child begins to work.
const STARTED: &str = "subagent/started";
/// The source of the message that tells it of the end of that work.
const SETTLED: &str = "subagent-settled";
const SENDER: &str = "senderSessionId";

#[derive(Serialize, Deserialize)]
struct Started {
    id: String,
    /// A fork copies the events of a session, but does not get its children.
    parent: String,
    #[serde(flatten)]
    profile: Profile,
}

#[derive(Clone)]
pub(super) struct Member {
    pub profile: Profile,
    /// Unset for the child of an earlier process, until it is spoken to.
    pub agent: Option<Arc<Owned>>,
}

#[derive(Default)]
struct Family(Mutex<IndexMap<String, Member>>);

/// Each child's id and label, and whether it is at work.
pub(crate) fn roster(parent: &Agent) -> Vec<serde_json::Value> {
    let shown = |(id, Member { profile, agent }): (String, Member)| {
        let status = agent.map_or(crate::agent::Status::Idle, |agent| agent.status());
        json!({ "id": id, "label": profile.label, "status": status })
    };
    members(parent).into_iter().map(shown).collect()
}

/// Oldest first.
pub(super) fn members(parent: &Agent) -> IndexMap<String, Member> {
    parent.scope.state::<Family>().0.lock().clone()
}

/// Cancels a child and lets go of it. Its log remains, so it can be spoken to again.
pub(super) fn release(parent: &Agent, id: &str) -> Option<Arc<Agent>> {
    let owned = parent.scope.state::<Family>().0.lock().get_mut(id)?.agent.take()?;
    Some(Arc::clone(&**owned))
}

/// From now on, `parent` hears each time that `child` runs out of work. `first` hears of the first time.
pub(super) fn adopt(
    parent: &Arc<Agent>,
    child: Owned,
    profile: Profile,
    first: Option<oneshot::Sender<Ended>>,
) -> Arc<Agent> {
    report::install(parent, &child.scope);
    let watch = Arc::new(Watch {
        parent: Arc::downgrade(parent),
        profile: profile.clone(),
        is_on: false.into(),
        first: Mutex::new(first),
    });
    child.scope.observe(move |child, notice| {
        if matches!(notice, Notice::Status(Status::Running)) {
            watch.clone().begin(child.clone());
        }
    });
    let agent = Arc::clone(&child);
    let member = Member { profile, agent: Some(Arc::new(child)) };
    parent.scope.state::<Family>().0.lock().insert(agent.id().to_owned(), member);
    agent
}

struct Watch {
    parent: Weak<Agent>,
    profile: Profile,
    /// One stretch of work takes several turns if the child waits for children of its own.
    is_on: AtomicBool,
    first: Mutex<Option<oneshot::Sender<Ended>>>,
}

impl Watch {
    fn begin(self: Arc<Self>, child: Arc<Agent>) {
        let Some(parent) = self.parent.upgrade() else { return };
        if self.is_on.swap(true, Ordering::SeqCst) {
            return;
        }
        let (id, profile) = (child.id().to_owned(), self.profile.clone());
        parent.record(Body::other(STARTED, json!(Started { id, parent: parent.id().to_owned(), profile })));
        let expected = parent.expect_news();
        parent.host().clone().spawn(async move {
            let mut run = Began::new(&child, &self.profile);
            announce(&parent, &mut run).await;
            child.finished().await;
            self.is_on.store(false, Ordering::SeqCst);
            let mut ended = Ended::new(&child, run, child.answer().err());
            let first = self.first.lock().take();
            announce(&parent, &mut ended).await;
            if let Some(first) = first {
                // Most callers leave the answer to the parent.
                let _ = first.send(ended.clone());
            }
            let news = match (ended.stop_reason, ended.answer()) {
                (_, Ok(answer)) => format!("finished:\n{answer}"),
                ("completed", Err(_)) => "finished without an answer.".to_owned(),
                ("aborted", Err(cause)) => format!("was stopped: {cause}"),
                (_, Err(cause)) => format!("failed: {cause}"),
            };
            parent.send(settlement(child.id(), &self.profile, &news), Queue::NextStep, true);
            drop(expected);
        });
    }
}

fn settlement(id: &str, profile: &Profile, news: &str) -> Arc<Message> {
    let source = Source::new(SETTLED).with("form", "notice").with(SENDER, id);
    Message::context(source, format!("Background subagent {id} ({}) {news}", profile.label))
}

/// Sees to it that neither a cancelled turn nor a killed process loses a child without a word.
pub(super) fn keep_track(agent: &Arc<Agent>, notice: &Notice<'_>) {
    match notice {
        Notice::Started if agent.session.latest_data(STARTED).is_some() => recall(agent),
        Notice::Discarded(message) if [SETTLED, report::SOURCE].contains(&message.source.kind.as_str()) => {
            agent.inject(Arc::clone(message));
        }
        _ => {}
    }
}

/// Finds the children in the log of a session that goes on, and tells of those whose end it never heard.
fn recall(parent: &Arc<Agent>) {
    let (family, mut unheard) = (parent.scope.state::<Family>(), IndexMap::new());
    for event in parent.session.events_from(0) {
        match &event.body {
            Body::Other { kind, data } if kind == STARTED => {
                let started = Started::deserialize(data).ok().filter(|started| started.parent == parent.id());
                if let Some(Started { id, profile, .. }) = started {
                    unheard.insert(id.clone(), profile.clone());
                    family.0.lock().insert(id, Member { profile, agent: None });
                }
            }
            Body::User(message) if message.source.kind == SETTLED => {
                let sender = message.source.details.get(SENDER).and_then(Value::as_str);
                unheard.shift_remove(sender.unwrap_or_default());
            }
            _ => {}
        }
    }
    for (id, profile) in unheard {
        let news = "had not answered when the last process ended. Send it a message to have it go on.";
        parent.inject(settlement(&id, &profile, news));
    }
}
