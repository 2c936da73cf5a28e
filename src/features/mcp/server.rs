//! An MCP server's state and registered tools, which persist across reconnects.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{anyhow, ensure};
use parking_lot::Mutex;
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::watch;
use tokio::time::timeout;

use super::Options;
use super::client::{Changes, describe};
use crate::agent::{Host, Registration, Scope, Section, Tool, ToolError, Variable};
use crate::base::{Code, Environment, Http};
use crate::config::Mask;
use crate::services;

/// The position of a server's instructions in the system prompt.
pub(super) const PROMPT_ORDER: f64 = 180.0;

/// Makes a tool of ours from one that a server lists.
type WrapTool = fn(&Arc<Server>, rmcp::model::Tool) -> Arc<dyn Tool>;

pub(super) struct Server {
    pub options: Options,
    pub scope: Scope,
    pub env: Arc<Environment>,
    pub http: Arc<Http>,
    pub changes: Arc<Changes>,
    pub state: watch::Sender<State>,
    wrap_tool: WrapTool,
    published: Mutex<Vec<Registration>>,
    refreshing: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
pub(super) enum State {
    /// A connection attempt is pending or in progress. Calls wait for it.
    Connecting,
    Up(Peer<RoleClient>),
    Down,
}

/// A server that has resources.
#[derive(Clone)]
pub(super) struct HasResources(pub Arc<Server>);

impl Server {
    pub(super) fn new(options: Options, scope: &Scope, host: &Host, wrap_tool: WrapTool) -> Arc<Self> {
        Arc::new(Self {
            options,
            scope: scope.clone(),
            env: host.env.clone(),
            http: services::http(host),
            changes: Arc::default(),
            state: watch::Sender::new(State::Connecting),
            wrap_tool,
            published: Mutex::default(),
            refreshing: tokio::sync::Mutex::default(),
        })
    }

    /// Formats a message about this server. API keys are masked, since servers may echo them in errors.
    pub(super) fn message_about(&self, predicate: impl Display) -> String {
        Mask::new(&self.env).text(&format!("the MCP server `{}` {predicate}", self.options.name))
    }

    pub(super) fn warn(&self, predicate: impl Display) {
        self.env.warnings.warn(self.message_about(predicate));
    }

    /// Sends a request without retrying, since a failed attempt may still have had side effects. On timeout or
    /// drop, rmcp sends the server a cancellation.
    pub(super) async fn ask<T, F>(&self, request: impl FnOnce(Peer<RoleClient>) -> F) -> Result<T, ToolError>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        let asking = async {
            let absent = || ToolError::new(Code::McpUnavailable, self.message_about("is not connected"));
            let answer = request(self.peer().await.ok_or_else(absent)?).await;
            answer.map_err(|error| {
                ToolError::new(
                    Code::McpError,
                    self.message_about(format_args!("failed: {}", describe(&error))),
                )
            })
        };
        let limit = self.options.call_timeout;
        timeout(limit, asking).await.map_err(|_| {
            let message = self.message_about(format_args!("timed out after {} ms", limit.as_millis()));
            ToolError::new(Code::ToolTimeout, message)
        })?
    }

    async fn peer(&self) -> Option<Peer<RoleClient>> {
        let is_settled = |state: &State| match state {
            State::Connecting => false,
            State::Up(peer) => !peer.is_transport_closed(),
            State::Down => true,
        };
        match &*self.state.subscribe().wait_for(is_settled).await.ok()? {
            State::Up(peer) => Some(peer.clone()),
            _ => None,
        }
    }

    /// Reloads the tool list if the server has announced a change, and returns once the scope is up to date.
    pub(super) async fn refresh(self: &Arc<Self>) {
        let _alone = self.refreshing.lock().await;
        let State::Up(peer) = self.state.borrow().clone() else { return };
        if !self.changes.pending.swap(false, Ordering::Relaxed) {
            return;
        }
        // If this refresh is cancelled, mark the change as pending again so that the supervisor finishes it.
        let unfinished = scopeguard::guard(&self.changes.pending, |flag| flag.store(true, Ordering::Relaxed));
        let published = timeout(self.options.startup_timeout, self.publish(&peer)).await;
        scopeguard::ScopeGuard::into_inner(unfinished);
        if let Err(error) = published.unwrap_or_else(|_| Err(anyhow!("it did not answer in time"))) {
            self.warn(format_args!("keeps its earlier tools: {error}"));
        }
    }

    /// Replaces the server's registered tools, resources and instructions with its current ones. On error,
    /// nothing changes.
    pub(super) async fn publish(self: &Arc<Self>, peer: &Peer<RoleClient>) -> anyhow::Result<()> {
        let info = peer.peer_info().ok_or_else(|| anyhow!("it did not introduce itself"))?;
        let instructions = info.instructions.as_deref().unwrap_or_default().trim();
        let limit = self.options.max_instruction_bytes;
        ensure!(instructions.len() <= limit, "its instructions exceed `maxInstructionBytes` ({limit})");
        let listed = match info.capabilities.tools {
            Some(_) => peer.list_all_tools().await,
            None => Ok(Vec::new()),
        };
        let listed = listed.map_err(|error| anyhow!("it cannot list its tools: {}", describe(&error)))?;

        self.withdraw();
        let mut published = self.published.lock();
        let own = self.scope.home().own::<Arc<dyn Tool>>();
        let mut taken: HashSet<_> = own.iter().map(|tool| tool.schema().name.clone()).collect();
        for tool in listed.into_iter().map(|tool| (self.wrap_tool)(self, tool)) {
            let name = &tool.schema().name;
            if taken.insert(name.clone()) {
                published.push(self.scope.add(tool));
            } else {
                self.warn(format_args!("lists a second `{name}`, which is left out"));
            }
        }
        if info.capabilities.resources.is_some() {
            published.push(self.scope.add(HasResources(self.clone())));
        }
        if !instructions.is_empty() {
            published.extend(self.add_instructions(instructions));
        }
        Ok(())
    }

    /// Adds the instructions to the prompt through a variable, so that `{{braces}}` in them are not expanded.
    fn add_instructions(&self, instructions: &str) -> [Registration; 2] {
        let server = &self.options.name;
        let name = format!("mcp_{}", hex::encode(server));
        let section = Section::new(&format!("mcp:{server}"), PROMPT_ORDER, &*format!("{{{{{name}}}}}"));
        let text = format!("### MCP server: {server}\n\n{instructions}");
        [self.scope.add(Variable { name, value: text.as_str().into() }), self.scope.add(section)]
    }

    pub(super) fn withdraw(&self) {
        let published = std::mem::take(&mut *self.published.lock());
        published.into_iter().for_each(Registration::undo);
    }
}
