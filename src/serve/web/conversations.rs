//! The web server's open conversations. Each outlives its browser page, and is closed once it is idle and
//! unwatched, so that another process can lock the session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

use crate::agent::Status;
use crate::base::{Problem, Problems};
use crate::serve::{Conversation, Hub, OpenSession};
use crate::services::jobs::Jobs;
use crate::session::Folder;

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct OpenConversations {
    hub: Arc<Hub>,
    open: Mutex<HashMap<String, Entry>>,
}

struct Entry {
    conversation: Arc<Conversation>,
    /// Each page that shows it holds a clone.
    watchers: Arc<()>,
    /// Whether it was idle and unwatched at the previous sweep.
    was_unused: bool,
    /// The settings have changed since it was opened.
    is_outdated: bool,
}

impl Entry {
    fn is_idle(&self) -> bool {
        let agent = &self.conversation.agent;
        Arc::strong_count(&self.conversation) == 1
            && agent.status() == Status::Idle
            && !agent.expects_wakeup()
            && Jobs::list(agent).iter().all(|job| job.has_ended())
    }
}

impl OpenConversations {
    pub(super) fn new(hub: Arc<Hub>) -> Self {
        Self { hub, open: Mutex::default() }
    }

    async fn open(
        &self,
        open: &mut HashMap<String, Entry>,
        opening: OpenSession,
    ) -> Result<String, Problems> {
        let conversation = Arc::new(self.hub.open(OpenSession { answers: true, ..opening }, |_| {}).await?);
        let id = conversation.id().to_owned();
        open.insert(
            id.clone(),
            Entry { conversation, watchers: Arc::default(), was_unused: false, is_outdated: false },
        );
        Ok(id)
    }

    pub(super) async fn create(&self, opening: OpenSession) -> Result<Arc<Conversation>, Problems> {
        let open = &mut *self.open.lock().await;
        let id = self.open(open, opening).await?;
        Ok(open[&id].conversation.clone())
    }

    /// Returns the conversation, opening it if needed, and a watcher token. Holding either keeps it open.
    pub(super) async fn get(&self, id: &str) -> Result<(Arc<Conversation>, Arc<()>), Problems> {
        let open = &mut *self.open.lock().await;
        if !open.contains_key(id) {
            let folder = Some(Folder::find(&self.hub.env.home, id)?);
            self.open(open, OpenSession { folder, ..OpenSession::default() }).await?;
        }
        let found = open.get(id).ok_or_else(|| Problem::new(format!("the log of `{id}` has another id")))?;
        Ok((found.conversation.clone(), found.watchers.clone()))
    }

    /// The ids of the running conversations, each with whether it is waiting for the user.
    pub(super) async fn busy(&self) -> HashMap<String, bool> {
        let open = self.open.lock().await;
        let running = open.iter().filter(|(_, open)| open.conversation.agent.status() == Status::Running);
        running.map(|(id, open)| (id.clone(), !open.conversation.asks().is_empty())).collect()
    }

    /// Closes each conversation as soon as it is idle. Its page then reopens it with the new settings.
    pub(super) async fn mark_outdated(&self) {
        self.open.lock().await.retain(|_, open| {
            open.is_outdated = true;
            !open.is_idle()
        });
    }

    /// Periodically closes idle conversations that are unwatched or outdated. Never returns.
    pub(super) async fn close_unused(&self) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            self.open.lock().await.retain(|_, open| {
                let is_unused = open.is_idle() && Arc::strong_count(&open.watchers) == 1;
                // It must be unused in two sweeps in a row, so that a page reload does not close it.
                let is_abandoned = std::mem::replace(&mut open.was_unused, is_unused) && is_unused;
                !(is_abandoned || open.is_outdated && open.is_idle())
            });
        }
    }

    pub(super) async fn close_all(&self) {
        self.open.lock().await.drain().for_each(|(_, open)| open.conversation.cancel());
    }
}
