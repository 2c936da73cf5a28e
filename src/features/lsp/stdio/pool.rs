//! The running servers of one provider, and when each is stopped.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::server::Server;
use crate::agent::Host;
use crate::sandbox::{Mode, Policy};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long a server stays after the last agent in its workspace, for a run's next child.
const LINGER: Duration = Duration::from_secs(10);
const MAX_IDLE: Duration = Duration::from_secs(15 * 60);

/// Locked for the length of a query.
pub(super) type Slot = tokio::sync::Mutex<Option<Server>>;

pub(super) struct Pool {
    host: Weak<Host>,
    /// The mode is in the key so that an unconfined server never serves a confined agent.
    entries: Arc<Mutex<HashMap<(PathBuf, Mode), Entry>>>,
}

struct Entry {
    slot: Arc<Slot>,
    /// The workspace of the agent that asked last. It differs from the server's if that agent has left it.
    workspace: PathBuf,
    last_query: Instant,
    /// When an agent was last seen in `workspace`.
    last_agent: Instant,
}

impl Entry {
    fn is_wanted(&mut self, host: &Host, linger: Duration) -> bool {
        let is_in_query = Arc::strong_count(&self.slot) > 1;
        if is_in_query || host.agents().iter().any(|agent| agent.cwd == self.workspace) {
            self.last_agent = Instant::now();
            return is_in_query || self.last_query.elapsed() < MAX_IDLE;
        }
        self.last_agent.elapsed() < linger
    }
}

impl Pool {
    pub(super) fn new(host: &Arc<Host>) -> Self {
        Self { host: Arc::downgrade(host), entries: Arc::default() }
    }

    /// The place for the server that runs under `policy`, for an agent in `workspace`.
    pub(super) fn slot(&self, policy: &Policy, workspace: PathBuf) -> Arc<Slot> {
        let (key, now) = ((policy.workspace.clone(), policy.mode), Instant::now());
        let mut entries = self.entries.lock();
        let slot = entries.get(&key).map(|entry| entry.slot.clone()).unwrap_or_else(|| {
            // The next user of a worktree waits for the lock.
            self.stop_when_unwanted(key.clone(), if policy.lock.is_some() { Duration::ZERO } else { LINGER });
            Arc::default()
        });
        entries.insert(key, Entry { slot: slot.clone(), workspace, last_query: now, last_agent: now });
        slot
    }

    fn stop_when_unwanted(&self, key: (PathBuf, Mode), linger: Duration) {
        let (entries, host) = (Arc::downgrade(&self.entries), self.host.clone());
        tokio::spawn(async move {
            let unwanted = loop {
                tokio::time::sleep(CHECK_INTERVAL).await;
                let (Some(entries), Some(host)) = (entries.upgrade(), host.upgrade()) else { return };
                let mut entries = entries.lock();
                if !entries.get_mut(&key).is_some_and(|entry| entry.is_wanted(&host, linger)) {
                    break entries.remove(&key);
                }
            };
            if let Some(server) = unwanted.and_then(|entry| Arc::into_inner(entry.slot)?.into_inner()) {
                server.shut_down().await;
            }
        });
    }
}
