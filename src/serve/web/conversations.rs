//! The web server's open conversations. Each outlives its browser page, and is closed once it is idle and
//! unwatched, so that another process can lock the session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dashmap::DashMap;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::wakeups::Wakeups;
use crate::agent::{Scope, Status};
use crate::base::blocking::off_thread;
use crate::base::{Problem, Problems};
use crate::features::cordis;
use crate::serve::{Conversation, Hub, OpenSession};
use crate::services::jobs::Jobs;
use crate::services::terminals;
use crate::session::Folder;

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
/// How long a new session waits for its first line. Until then it has no log, and could not be opened again.
const FIRST_LINE_WAIT: Duration = Duration::from_secs(60);

pub(super) struct OpenConversations {
    hub: Arc<Hub>,
    pub wakeups: Wakeups,
    open: DashMap<String, Entry>,
    /// A session's lock is held while it opens or is deleted, so that two pages do not both take its log.
    locks: DashMap<String, Arc<Mutex<()>>>,
}

struct Entry {
    conversation: Arc<Conversation>,
    /// Each page that shows it holds a clone.
    watchers: Arc<()>,
    opened: Instant,
    /// Whether it was idle and unwatched at the previous sweep.
    was_unused: bool,
    /// The settings have changed since it was opened.
    is_outdated: bool,
}

impl Entry {
    /// Whether closing it would lose nothing. Terminals and the session's own plugins, guards among them, are not stored.
    fn is_idle(&self) -> bool {
        let agent = &self.conversation.agent;
        Arc::strong_count(&self.conversation) == 1
            && agent.status() == Status::Idle
            && !agent.expects_wakeup()
            && Jobs::list(agent).iter().all(|job| job.has_ended())
            && terminals::list(agent)
                .iter()
                .all(|it| !matches!(it.session.status(), terminals::Status::Running))
            && !cordis::has_running_plugin(agent)
    }

    fn awaits_first_line(&self) -> bool {
        self.conversation.agent.session.next_seq() == 0 && self.opened.elapsed() < FIRST_LINE_WAIT
    }
}

impl OpenConversations {
    pub(super) fn new(hub: Arc<Hub>) -> Self {
        Self { wakeups: Wakeups::new(hub.clone()), hub, open: DashMap::new(), locks: DashMap::new() }
    }

    pub(super) async fn create(&self, opening: OpenSession) -> Result<Arc<Conversation>, Problems> {
        let prepare = |scope: &Scope| self.wakeups.follow(scope);
        let conversation = Arc::new(self.hub.open(OpenSession { answers: true, ..opening }, prepare).await?);
        let entry = Entry {
            conversation: conversation.clone(),
            watchers: Arc::default(),
            opened: Instant::now(),
            was_unused: false,
            is_outdated: false,
        };
        self.open.insert(conversation.id().to_owned(), entry);
        Ok(conversation)
    }

    pub(super) fn is_open(&self, id: &str) -> bool {
        self.open.contains_key(id)
    }

    fn find(&self, id: &str) -> Option<(Arc<Conversation>, Arc<()>)> {
        self.open.get(id).map(|entry| (entry.conversation.clone(), entry.watchers.clone()))
    }

    async fn lock(&self, id: &str) -> OwnedMutexGuard<()> {
        let lock = self.locks.entry(id.to_owned()).or_default().clone();
        lock.lock_owned().await
    }

    /// Returns the conversation, opening it if needed, and a watcher token. Holding either keeps it open.
    pub(super) async fn get(&self, id: &str) -> Result<(Arc<Conversation>, Arc<()>), Problems> {
        if let Some(found) = self.find(id) {
            return Ok(found);
        }
        let _opening = self.lock(id).await;
        if let Some(found) = self.find(id) {
            return Ok(found);
        }
        let folder = Some(Folder::find(&self.hub.env.home, id)?);
        let _held = self.create(OpenSession { folder, ..OpenSession::default() }).await?;
        Ok(self.find(id).ok_or_else(|| Problem::new(format!("the log of `{id}` has another id")))?)
    }

    /// Stops the session's work and removes what it has stored. Fails if another process has it open.
    pub(super) async fn delete(&self, id: &str) -> Result<(), Problem> {
        let _deleting = self.lock(id).await;
        let folder = Folder::find(&self.hub.env.home, id)?;
        if let Some((_, Entry { conversation, .. })) = self.open.remove(id) {
            conversation.cancel();
            conversation.agent.session.close().map_err(|error| Problem::new(error.to_string()))?;
        }
        off_thread(move || folder.remove()).await
    }

    /// The ids of the conversations that work or ask, each with whether it is waiting for the user.
    pub(super) fn busy(&self) -> HashMap<String, bool> {
        let busy = self.open.iter().filter_map(|open| {
            let is_asking = !open.conversation.asks().is_empty();
            (is_asking || open.conversation.agent.status() == Status::Running)
                .then(|| (open.key().clone(), is_asking))
        });
        busy.collect()
    }

    /// Closes each conversation as soon as it is idle. Its page then reopens it with the new settings.
    pub(super) fn mark_outdated(&self) {
        self.open.retain(|_, open| {
            open.is_outdated = true;
            !open.is_idle()
        });
    }

    /// Periodically closes idle conversations that are unwatched or outdated. Never returns.
    pub(super) async fn close_unused(&self) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            self.locks.retain(|_, lock| Arc::strong_count(lock) > 1);
            self.open.retain(|_, open| {
                let is_unused =
                    open.is_idle() && Arc::strong_count(&open.watchers) == 1 && !open.awaits_first_line();
                // It must be unused in two sweeps in a row, so that a page reload does not close it.
                let is_abandoned = std::mem::replace(&mut open.was_unused, is_unused) && is_unused;
                !(is_abandoned || open.is_outdated && open.is_idle())
            });
        }
    }

    pub(super) fn close_all(&self) {
        self.open.iter().for_each(|open| open.conversation.cancel());
        self.open.clear();
    }
}
