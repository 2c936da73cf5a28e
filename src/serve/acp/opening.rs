//! `session/new` and `session/load`.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::sync::mpsc;

use super::session::{Session, SessionCommand};
use super::{Error, Peer, Responder, failed, invalid, refuse, respond, wire};
use crate::base::os;
use crate::features::mcp::{self, Endpoint};
use crate::harness::Choices;
use crate::serve::{Conversation, Hub, OpenSession};
use crate::session::Folder;

pub(super) struct Setup {
    pub folder: Folder,
    pub wanted: wire::NewSessionRequest,
    pub responder: Responder,
    pub inbox: mpsc::UnboundedReceiver<SessionCommand>,
}

impl Setup {
    /// Opens the session, and serves it until it is closed.
    pub(super) async fn run(self, hub: &Hub, choices: &Choices, peer: &Peer) {
        let Self { folder, wanted, responder, mut inbox } = self;
        let (id, is_stored) = (wire::SessionId::new(folder.id.clone()), folder.exists());
        match open(hub, choices, folder, wanted).await {
            Ok(conversation) => {
                let session = Session::new(&conversation, peer);
                if is_stored {
                    session.replay(responder);
                } else {
                    respond(responder, Ok(wire::NewSessionResponse::new(id.clone())));
                }
                session.serve(&mut inbox).await;
                // A plugin may still hold the agent, and must not keep the client from loading it again.
                let agent = Arc::clone(&conversation.agent);
                drop(conversation);
                if let Err(error) = agent.session.close() {
                    hub.env.warnings.warn(error);
                }
            }
            Err(error) => refuse(responder, error),
        }
        while let Ok(order) = inbox.try_recv() {
            order.refuse(&id);
        }
    }
}

async fn open(
    hub: &Hub,
    choices: &Choices,
    folder: Folder,
    wanted: wire::NewSessionRequest,
) -> Result<Conversation, Error> {
    let wire::NewSessionRequest { cwd, mcp_servers, additional_directories, system_prompt, .. } = wanted;
    if !cwd.is_absolute() {
        return Err(invalid("`cwd` must be an absolute path"));
    }
    if !additional_directories.is_empty() || system_prompt.is_some() {
        return Err(invalid("qdsh takes neither `additionalDirectories` nor `systemPrompt`"));
    }
    let mut choices = choices.clone();
    if let Ok(stored) = folder.listing().await {
        if !os::canonicalize(&cwd).is_ok_and(|cwd| os::same_path(&cwd, Path::new(&stored.cwd))) {
            return Err(invalid(format!(
                "the session `{}` belongs to the workspace {}",
                folder.id, stored.cwd
            )));
        }
        // A resumed session keeps its own preset, because its history refers to that preset's tools.
        choices.preset = None;
    }
    let servers = mcp_servers.into_iter().map(|server| mcp_options(server, &cwd));
    let servers = servers.collect::<Result<Vec<_>, _>>()?;
    let mut names = std::collections::HashSet::new();
    if let Some(second) = servers.iter().find(|server| !names.insert(&server.name)) {
        return Err(invalid(format!("two MCP servers are called {:?}", second.name)));
    }
    let opening = OpenSession { folder: Some(folder), workspace: Some(cwd), choices, answers: true };
    let conversation = hub.open(opening, |_| {}).await.map_err(failed)?;
    let agent = &conversation.agent;
    let connecting = servers.into_iter().map(|server| mcp::connect(server, &agent.scope, agent.host()));
    try_join_all(connecting).await.map_err(failed)?;
    Ok(conversation)
}

fn mcp_options(server: wire::McpServer, workspace: &Path) -> Result<mcp::Options, Error> {
    Ok(match server {
        wire::McpServer::Stdio(server) => {
            let endpoint = Endpoint::Stdio {
                command: server.command.to_string_lossy().into_owned(),
                args: server.args,
                env: server.env.into_iter().map(|variable| (variable.name, variable.value)).collect(),
                cwd: workspace.to_owned(),
            };
            mcp::Options::new(server.name, endpoint)
        }
        wire::McpServer::Http(server) => {
            let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
            let endpoint = Endpoint::http(&server.url, headers)
                .map_err(|error| invalid(format!("the MCP server {:?}: {error:#}", server.name)))?;
            mcp::Options::new(server.name, endpoint)
        }
        _ => return Err(invalid("an MCP server must use stdio or streamable HTTP")),
    })
}
