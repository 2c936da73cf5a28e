//! Opens a session again when its next reminder is due, also after a restart of the server.
//!
//! The log has the reminders. A small file for each session says when to look, so that no log needs searching. Only
//! this server writes them: a session of another front end or profile would run unattended under other guards.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Notify;

use super::conversations::OpenConversations;
use crate::agent::{Agent, Notice, Scope};
use crate::base::blocking::off_thread;
use crate::config::replace_file;
use crate::features::schedule;
use crate::serve::Hub;
use crate::session::{Folder, now_ms};

const VERSION: u32 = 1;
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wakeup {
    version: u32,
    profile: String,
    session: String,
    /// Milliseconds since 1970.
    due_at: i64,
}

#[derive(Clone)]
pub(super) struct Wakeups {
    hub: Arc<Hub>,
    saved: Arc<Notify>,
}

impl Wakeups {
    pub(super) fn new(hub: Arc<Hub>) -> Self {
        Self { hub, saved: Arc::default() }
    }

    fn folder(&self) -> PathBuf {
        self.hub.env.home.state().join("wakeups")
    }

    fn file(&self, session: &str) -> PathBuf {
        self.folder().join(format!("{session}.json"))
    }

    /// Keeps the file of the scope's agent up to date.
    pub(super) fn follow(&self, scope: &Scope) {
        let wakeups = self.clone();
        scope.observe(move |agent, notice| {
            let has_changed = match notice {
                Notice::Started => true,
                Notice::Event(event) => schedule::is_change(&event.body),
                _ => false,
            };
            if has_changed && let Err(error) = wakeups.save(agent) {
                let file = wakeups.file(agent.id());
                let effect = "the session's reminders fire only while it is open";
                agent
                    .host()
                    .env
                    .warnings
                    .warn(format!("cannot update {}, so {effect}: {error}", file.display()));
            }
        });
    }

    fn save(&self, agent: &Agent) -> io::Result<()> {
        let file = self.file(agent.id());
        let Some(due) = schedule::next_due(agent) else {
            // The log first: after a kill, a file too many is harmless.
            return if file.exists() {
                agent.session.flush().and_then(|()| fs::remove_file(file))
            } else {
                Ok(())
            };
        };
        let wakeup = Wakeup {
            version: VERSION,
            profile: self.hub.profile.name.clone(),
            session: agent.id().to_owned(),
            due_at: due.as_millisecond(),
        };
        agent.session.flush()?;
        replace_file(&file, json!(wakeup).to_string().as_bytes())?;
        self.saved.notify_one();
        Ok(())
    }

    /// Opens each session that has something due. It then delivers that itself. Never returns.
    pub(super) async fn run(&self, conversations: &OpenConversations) {
        let mut tried = HashMap::<Wakeup, Instant>::new();
        loop {
            tried.retain(|_, when| when.elapsed() < RETRY_INTERVAL);
            let folder = self.folder();
            let mut own = off_thread(move || read_all(&folder)).await;
            own.retain(|wakeup| wakeup.profile == self.hub.profile.name);
            if own.is_empty() {
                self.saved.notified().await;
            }
            for wakeup in own {
                let is_due = wakeup.due_at <= now_ms() as i64;
                if is_due && !conversations.is_open(&wakeup.session) && !tried.contains_key(&wakeup) {
                    self.wake(&wakeup.session, conversations).await;
                    tried.insert(wakeup, Instant::now());
                }
            }
            // One long sleep would be late if the machine slept meanwhile.
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }

    async fn wake(&self, session: &str, conversations: &OpenConversations) {
        let env = &self.hub.env;
        if Folder::named(&env.home, session).is_ok_and(|folder| !folder.exists()) {
            // The session was deleted. If this fails, it is tried again.
            let _ = fs::remove_file(self.file(session));
        } else if let Err(problems) = conversations.get(session).await {
            env.warnings
                .warn(format!("the session `{session}` has a reminder due, and does not open: {problems}"));
        }
    }
}

fn read_all(folder: &Path) -> Vec<Wakeup> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let wakeups =
        files.filter_map(|file| serde_json::from_slice::<Wakeup>(&fs::read(file.path()).ok()?).ok());
    wakeups.filter(|wakeup| wakeup.version == VERSION).collect()
}
