//! Opens conversations, each on the configuration that its workspace has at that moment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use futures_util::future::join_all;

use super::feed::Feed;
use super::{Conversation, unfinished};
use crate::agent::Scope;
use crate::base::{Environment, Problem, Problems, os};
use crate::config::Profile;
use crate::harness::{Choices, Generations, Harness};
use crate::services::cost;
use crate::services::routes::WebServer;
use crate::session::Folder;

pub(crate) struct Hub {
    pub env: Arc<Environment>,
    pub profile: Profile,
    pub patches: Vec<PathBuf>,
    /// One harness per workspace, because config rows use it as the current folder and read its `.env`.
    workspaces: DashMap<PathBuf, Arc<Generations>>,
    web_server: OnceLock<WebServer>,
}

/// Which session to open, and how.
#[derive(Default)]
pub(crate) struct OpenSession {
    /// A stored session to resume, or an unused id for a new one. `None` starts a session with a fresh id.
    pub folder: Option<Folder>,
    /// The workspace of a new session. Defaults to the current folder.
    pub workspace: Option<PathBuf>,
    pub choices: Choices,
    /// Whether the front end answers approvals and questions. If not, the model is told that nobody can,
    /// and no cost is added up for anyone to see.
    pub answers: bool,
}

impl Hub {
    pub(crate) fn new(env: Arc<Environment>, profile: Profile, patches: Vec<PathBuf>) -> Self {
        Self { env, profile, patches, workspaces: DashMap::new(), web_server: OnceLock::new() }
    }

    /// Has `server` serve the routes of the current folder's plugins. Call it before anything is mounted.
    pub(super) fn serve_routes(&self, server: WebServer) {
        self.web_server.get_or_init(|| server);
    }

    /// The newest harness of the current folder, whatever was edited since it was mounted.
    pub(super) async fn served_harness(&self) -> Option<Arc<Harness>> {
        let generations = self.workspaces.get(&self.env.cwd)?.clone();
        generations.newest().await
    }

    /// The harness that a new session in `workspace` would get.
    pub(crate) async fn harness(&self, workspace: &Path) -> Result<Arc<Harness>, Problems> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Problem::new(format!("cannot use {} as the workspace: {cause}", workspace.display()))
        };
        let workspace = os::canonicalize(self.env.cwd.join(workspace)).map_err(|error| unusable(&error))?;
        if !workspace.is_dir() {
            return Err(unusable(&"it is not a folder").into());
        }
        let generations =
            self.workspaces.entry(workspace.clone()).or_insert_with(|| self.generations(&workspace)).clone();
        generations.current().await
    }

    /// Why the latest configuration edit failed to load, if it did. `workspace` must be the canonical path.
    pub(crate) fn fault(&self, workspace: &Path) -> Option<Problems> {
        self.workspaces.get(workspace)?.fault()
    }

    fn generations(&self, workspace: &Path) -> Arc<Generations> {
        let is_current = workspace == self.env.cwd;
        let env = if is_current { self.env.clone() } else { Arc::new(self.env.with_cwd(workspace)) };
        // Patch paths are relative to the folder in which qdsh started.
        let patches = self.patches.iter().map(|patch| self.env.cwd.join(patch)).collect();
        let server = self.web_server.get().filter(|_| is_current).cloned();
        Arc::new(Generations::new(env, self.profile.clone(), patches).served_by(server))
    }

    /// `prepare` sets up the agent's scope before any plugin is notified of the agent.
    pub(crate) async fn open(
        &self,
        opening: OpenSession,
        prepare: impl FnOnce(&Scope),
    ) -> Result<Conversation, Problems> {
        let OpenSession { folder, workspace, choices, answers } = opening;
        let (folder, feed) =
            (folder.unwrap_or_else(|| Folder::fresh(&self.env.home)), Arc::<Feed>::default());
        let prepare = |scope: &Scope| {
            feed.install(scope, answers);
            prepare(scope);
        };
        let (agent, harness) = if folder.exists() {
            let stored = folder.listing().await.map_err(|error| Problem::new(error.to_string()))?;
            let harness = self.harness(stored.cwd.as_ref()).await?;
            let agent = harness.resume(&folder, &choices, prepare).await?;
            unfinished::close(&agent);
            (agent, harness)
        } else {
            let harness = self.harness(workspace.as_ref().unwrap_or(&self.env.cwd)).await?;
            let started = Harness::start_in(&folder, harness.spec(&choices).await?, prepare).await;
            (started.map_err(|failure| Problem::new(failure.message))?, harness)
        };
        if answers {
            cost::track(&agent);
        }
        Ok(Conversation { agent, harness, feed, commands: Default::default() })
    }

    /// Drop the conversations first. This waits for their logs, and for plugins to clean up.
    pub(crate) async fn shut_down(&self) {
        let all: Vec<_> = self.workspaces.iter().map(|entry| entry.value().clone()).collect();
        join_all(all.iter().map(|generations| generations.shut_down())).await;
    }
}
