//! The conversations that are open. One outlives its page, and is closed once nobody needs it,
//! so that another process can have the session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

use crate::agent::Status;
use crate::builtin::jobs::Jobs;
use crate::config::{Problem, Problems};
use crate::serve::{Conversation, Hub, Opening};
use crate::session::Folder;

const TIDY_EVERY: Duration = Duration::from_secs(2);

pub(super) struct Desk {
    hub: Arc<Hub>,
    open: Mutex<HashMap<String, Open>>,
}

struct Open {
    conversation: Arc<Conversation>,
    /// Each page that shows it holds a clone.
    watchers: Arc<()>,
    /// Whether nobody needed it at the last look.
    was_unused: bool,
    /// The settings have changed since it was opened.
    is_outdated: bool,
}

impl Open {
    fn is_at_rest(&self) -> bool {
        let agent = &self.conversation.agent;
        Arc::strong_count(&self.conversation) == 1
            && agent.status() == Status::Idle
            && !agent.expects_news()
            && Jobs::list(agent).iter().all(|job| job.has_ended())
    }
}

impl Desk {
    pub(super) fn new(hub: Arc<Hub>) -> Self {
        Self { hub, open: Mutex::default() }
    }

    async fn open(&self, open: &mut HashMap<String, Open>, opening: Opening) -> Result<String, Problems> {
        let conversation = Arc::new(self.hub.open(Opening { answers: true, ..opening }, |_| {}).await?);
        let id = conversation.id().to_owned();
        open.insert(
            id.clone(),
            Open { conversation, watchers: Arc::default(), was_unused: false, is_outdated: false },
        );
        Ok(id)
    }

    pub(super) async fn create(&self, opening: Opening) -> Result<Arc<Conversation>, Problems> {
        let open = &mut *self.open.lock().await;
        let id = self.open(open, opening).await?;
        Ok(open[&id].conversation.clone())
    }

    /// Opens it if need be. It stays open while either is held.
    pub(super) async fn get(&self, id: &str) -> Result<(Arc<Conversation>, Arc<()>), Problems> {
        let open = &mut *self.open.lock().await;
        if !open.contains_key(id) {
            let folder = Some(Folder::find(&self.hub.env.home, id)?);
            self.open(open, Opening { folder, ..Opening::default() }).await?;
        }
        let found = open.get(id).ok_or_else(|| Problem::new(format!("the log of `{id}` has another id")))?;
        Ok((found.conversation.clone(), found.watchers.clone()))
    }

    /// The ids of those that are at work, each with whether it waits for the user.
    pub(super) async fn busy(&self) -> HashMap<String, bool> {
        let open = self.open.lock().await;
        let running = open.iter().filter(|(_, open)| open.conversation.agent.status() == Status::Running);
        running.map(|(id, open)| (id.clone(), !open.conversation.asks().is_empty())).collect()
    }

    /// Closes each as soon as it is at rest. Its page then opens it again, on the new settings.
    pub(super) async fn outdate(&self) {
        self.open.lock().await.retain(|_, open| {
            open.is_outdated = true;
            !open.is_at_rest()
        });
    }

    /// Never ends.
    pub(super) async fn tidy(&self) {
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            self.open.lock().await.retain(|_, open| {
                let is_unused = open.is_at_rest() && Arc::strong_count(&open.watchers) == 1;
                // Twice in a row, so that a reload does not close it.
                let is_abandoned = std::mem::replace(&mut open.was_unused, is_unused) && is_unused;
                !(is_abandoned || open.is_outdated && open.is_at_rest())
            });
        }
    }

    pub(super) async fn close_all(&self) {
        self.open.lock().await.drain().for_each(|(_, open)| open.conversation.cancel());
    }
}
