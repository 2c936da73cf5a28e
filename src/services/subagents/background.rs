//! An agent's continuable children: background subagents that can be sent further messages. The agent's scope
//! owns them, so they end when it does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::child::ChildConfig;
use super::events::{Ended, RunStarted, announce};
use super::report;
use crate::agent::{Agent, Notice, OwnedAgent, Queue, Status};
use crate::llm::{Message, Source};
use crate::session::Body;

/// The event that a parent records each time that a child begins to work.
const STARTED: &str = "subagent/started";
/// The source kind of the message that tells the parent that the child has finished.
const SETTLED: &str = "subagent-settled";
const SENDER: &str = "senderSessionId";

#[derive(Serialize, Deserialize)]
struct Started {
    id: String,
    /// A fork copies its session's events but not its children, so this says whose child it is.
    parent: String,
    #[serde(flatten)]
    profile: ChildConfig,
}

#[derive(Clone)]
pub(crate) struct ChildEntry {
    pub profile: ChildConfig,
    /// `None` for a released child or one from an earlier process, until it is sent a message.
    pub agent: Option<Arc<OwnedAgent>>,
}

#[derive(Default)]
struct ChildTable(Mutex<IndexMap<String, ChildEntry>>);

/// Each child's id, label and status.
pub(crate) fn child_summaries(parent: &Agent) -> Vec<serde_json::Value> {
    let shown = |(id, ChildEntry { profile, agent }): (String, ChildEntry)| {
        let status = agent.map_or(crate::agent::Status::Idle, |agent| agent.status());
        json!({ "id": id, "label": profile.label, "status": status })
    };
    children(parent).into_iter().map(shown).collect()
}

/// Oldest first.
pub(crate) fn children(parent: &Agent) -> IndexMap<String, ChildEntry> {
    parent.scope.state::<ChildTable>().0.lock().clone()
}

/// Cancels a child and unloads it. Its log remains, so a later message can reopen it.
pub(crate) fn release(parent: &Agent, id: &str) -> Option<Arc<Agent>> {
    let owned = parent.scope.state::<ChildTable>().0.lock().get_mut(id)?.agent.take()?;
    Some(Arc::clone(&**owned))
}

/// Registers `child`, so that `parent` gets a message each time it finishes. `first` receives the first result.
pub(crate) fn register(
    parent: &Arc<Agent>,
    child: OwnedAgent,
    profile: ChildConfig,
    first: Option<oneshot::Sender<Ended>>,
) -> Arc<Agent> {
    report::install(parent, &child.scope);
    let watch = Arc::new(RunWatcher {
        parent: Arc::downgrade(parent),
        profile: profile.clone(),
        is_running: false.into(),
        first: Mutex::new(first),
    });
    child.scope.observe(move |child, notice| {
        if matches!(notice, Notice::Status(Status::Running)) {
            watch.clone().begin(child.clone());
        }
    });
    let agent = Arc::clone(&child);
    let member = ChildEntry { profile, agent: Some(Arc::new(child)) };
    parent.scope.state::<ChildTable>().0.lock().insert(agent.id().to_owned(), member);
    agent
}

struct RunWatcher {
    parent: Weak<Agent>,
    profile: ChildConfig,
    /// True during a run, which spans several turns if the child waits for children of its own.
    is_running: AtomicBool,
    first: Mutex<Option<oneshot::Sender<Ended>>>,
}

impl RunWatcher {
    fn begin(self: Arc<Self>, child: Arc<Agent>) {
        let Some(parent) = self.parent.upgrade() else { return };
        if self.is_running.swap(true, Ordering::SeqCst) {
            return;
        }
        let (id, profile) = (child.id().to_owned(), self.profile.clone());
        parent.record(Body::other(STARTED, json!(Started { id, parent: parent.id().to_owned(), profile })));
        let expected = parent.expect_wakeup();
        parent.host().clone().spawn(async move {
            let mut run = RunStarted::new(child.id(), &self.profile.provider);
            announce(&parent, &mut run).await;
            child.finished().await;
            self.is_running.store(false, Ordering::SeqCst);
            let mut ended = Ended::new(&child, run, child.answer().err());
            let first = self.first.lock().take();
            announce(&parent, &mut ended).await;
            if let Some(first) = first {
                // Most callers have dropped the receiver, since the parent gets the answer as a message.
                let _ = first.send(ended.clone());
            }
            let news = match (ended.stop_reason, ended.answer()) {
                (_, Ok(answer)) => format!("finished:\n{answer}"),
                ("completed", Err(_)) => "finished without an answer.".to_owned(),
                ("aborted", Err(cause)) => format!("was stopped: {cause}"),
                (_, Err(cause)) => format!("failed: {cause}"),
            };
            parent.send(completion_message(child.id(), &self.profile, &news), Queue::NextStep, true);
            drop(expected);
        });
    }
}

fn completion_message(id: &str, profile: &ChildConfig, news: &str) -> Arc<Message> {
    let source = Source::new(SETTLED).with("form", "notice").with(SENDER, id);
    Message::context(source, format!("Background subagent {id} ({}) {news}", profile.label))
}

/// Makes sure that the parent still learns how each child ended after a killed process.
pub(crate) fn track_children(agent: &Arc<Agent>, notice: &Notice<'_>) {
    if matches!(notice, Notice::Started) && agent.session.latest_data(STARTED).is_some() {
        restore_children(agent);
    }
}

/// Restores the children of a resumed session from its log, and tells the parent which ones never finished.
fn restore_children(parent: &Arc<Agent>) {
    let (family, mut unfinished) = (parent.scope.state::<ChildTable>(), IndexMap::new());
    for event in parent.session.events_from(0) {
        match &event.body {
            Body::Other { kind, data } if kind == STARTED => {
                let started = Started::deserialize(data).ok().filter(|started| started.parent == parent.id());
                if let Some(Started { id, profile, .. }) = started {
                    // An imported session lists its children with this mark, and none of them is at work.
                    if data.get("isIdle").is_none() {
                        unfinished.insert(id.clone(), profile.clone());
                    }
                    family.0.lock().insert(id, ChildEntry { profile, agent: None });
                }
            }
            Body::User(message) if message.source.kind == SETTLED => {
                let sender = message.source.details.get(SENDER).and_then(Value::as_str);
                unfinished.shift_remove(sender.unwrap_or_default());
            }
            _ => {}
        }
    }
    for (id, profile) in unfinished {
        let news = "had not answered when the last process ended. Send it a message to have it go on.";
        parent.inject(completion_message(&id, &profile, news));
    }
}
