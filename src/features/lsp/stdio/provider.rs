//! One configured server. It has a process for each workspace, which the agents there share and query in turn.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::config::ServerConfig;
use super::connection::{Connection, Fault};
use super::document::{Document, Documents};
use super::pool::Pool;
use super::process::Process;
use super::server::Server;
use super::snapshot::Snapshot;
use crate::agent::{Agent, Host, Scope, ToolError};
use crate::base::{Code, Environment, Failure, os};
use crate::sandbox::{Mode, Policy};
use crate::services::fs::Fs;
use crate::services::lsp::{Answer, Caller, Found, Languages, Provider, Query};
use crate::services::need;

pub(super) struct StdioProvider {
    id: String,
    config: Arc<ServerConfig>,
    scope: Scope,
    env: Arc<Environment>,
    pool: Pool,
}

#[async_trait]
impl Provider for StdioProvider {
    fn id(&self) -> &str {
        &self.id
    }

    fn languages(&self) -> &Languages {
        &self.config.extension_to_language
    }

    async fn query(&self, query: &Query, caller: Caller<'_>) -> Result<Answer, ToolError> {
        let (agent, deadline) = (caller.agent.map(Arc::as_ref), Instant::now() + caller.max_load_wait);
        let fs = need::<dyn Fs>(&self.scope)?;
        let folder = fs.resolve(".", &query.workspace_root).await?.real;
        let target = fs.resolve(&query.file_path, &folder).await?;
        let policy = self.policy(&folder, agent);
        if !target.real.starts_with(&policy.workspace) {
            return Err(
                target.error(Code::InvalidArgs, "it is outside the workspace; use read or grep on it")
            );
        }
        // A link may lead to a file with another extension.
        let language = [target.real.as_path(), Path::new(&query.file_path)]
            .into_iter()
            .find_map(|path| self.languages().of(path));
        let language = language.ok_or_else(|| self.error(Code::LspUnavailable, "does not take this file"))?;

        let slot = self.pool.slot(&policy, agent.map_or(&policy.workspace, |agent| &agent.cwd).clone());
        let mut running = slot.lock().await;
        // Read after the wait, during which another agent may have edited the file.
        let documents = Documents { fs, policy: &policy, config: &self.config };
        let document = documents.read(&target, language).await?;
        let cursor =
            document.text_at(query.position).map_err(|cause| target.error(Code::InvalidArgs, cause))?;
        let scope = agent.map_or(&self.scope, |agent| &agent.scope);
        let mut answer = self.ask(&mut running, query, &document, &documents, scope, deadline).await?;
        let is_empty = match &answer.found {
            Found::Locations { locations, .. } => locations.is_empty(),
            Found::Hover { hover } => hover.is_none(),
        };
        // Models often miscount columns, above all after non-ASCII text.
        if is_empty && answer.note.is_none() {
            answer.note = Some(format!("the text at that position is {cursor:?}"));
        }
        Ok(answer)
    }
}

impl StdioProvider {
    pub(super) fn new(id: String, config: ServerConfig, scope: &Scope, host: &Arc<Host>) -> Self {
        Self {
            id,
            config: Arc::new(config),
            scope: scope.clone(),
            env: host.env.clone(),
            pool: Pool::new(host),
        }
    }

    /// A server may run the workspace's code, and a query counts as reading, so a confined server cannot write there.
    fn policy(&self, folder: &Path, agent: Option<&Agent>) -> Policy {
        // An agent that has entered a subfolder shares the server of the whole workspace.
        let root =
            agent.map(|agent| agent.cwd.as_path()).filter(|cwd| folder.starts_with(cwd)).unwrap_or(folder);
        let mut policy = Policy::read_only(root.to_owned(), self.env.home.secrets());
        if agent.is_some_and(|agent| agent.mode() == Mode::DangerFullAccess) {
            policy.mode = Mode::DangerFullAccess;
        }
        // Windows cannot remove a folder that a process runs in, so there a worktree waits for its server to end.
        policy.lock = agent.filter(|_| os::WINDOWS).and_then(|agent| agent.scope.nearest());
        policy
    }

    fn error(&self, code: Code, predicate: &str) -> ToolError {
        ToolError::new(code, format!("the language server `{}` {predicate}", self.id))
    }

    /// Asks the `running` server, or else a new one, which takes its place.
    async fn ask(
        &self,
        running: &mut Option<Server>,
        query: &Query,
        document: &Document,
        documents: &Documents<'_>,
        scope: &Scope,
        deadline: Instant,
    ) -> Result<Answer, ToolError> {
        loop {
            let now = Snapshot::of(&documents.policy.workspace).await;
            let is_reused = match running.as_ref() {
                Some(server) => server.can_serve(&now).await,
                None => false,
            };
            let (server, now) = match running.take().filter(|_| is_reused) {
                Some(server) => (server, Some(now)),
                None => (self.start(documents.policy, scope, now).await?, None),
            };
            let mut fault =
                match running.insert(server).query(query, document, documents, now, deadline).await {
                    Ok(answer) => return Ok(answer),
                    Err(fault) => fault,
                };
            if let Some(broken) = running.take_if(|_| fault.is_fatal) {
                // An old server may have died of something else, and a query is safe to repeat.
                if is_reused {
                    continue;
                }
                fault.predicate = broken.process.end(fault.predicate).await;
            }
            return Err(self.error(fault.code, &fault.predicate));
        }
    }

    async fn start(&self, policy: &Policy, scope: &Scope, snapshot: Snapshot) -> Result<Server, ToolError> {
        let (process, stdin, stdout) = Process::start(&self.config, policy.clone(), &self.env, scope)
            .map_err(|error| {
                let other = || self.error(Code::LspUnavailable, &format!("cannot start: {error}"));
                Failure::machine_limit(&error).map_or_else(other, ToolError::from)
            })?;
        let connection = Connection::new(stdin, stdout, policy.workspace.clone(), self.config.clone());
        let mut server = Server::new(process, connection, self.config.clone(), &policy.workspace, snapshot);
        match server.initialize().await {
            Ok(()) => Ok(server),
            Err(Fault { code, predicate, .. }) => Err(self.error(code, &server.process.end(predicate).await)),
        }
    }
}
