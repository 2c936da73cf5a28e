//! The Agent Client Protocol, which editors speak.

mod asks;
mod opening;
mod prompt;
mod session;
mod updates;

use std::collections::HashMap;
use std::fmt::Display;
use std::io;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{ConnectionTo, Responder, schema as wire};
use agent_client_protocol::{Agent, Client, Error, Lines, on_receive_notification, on_receive_request};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, sink};
use opening::Setup;
use serde::Serialize;
use session::SessionCommand;
use tokio::sync::mpsc;

use super::{Hub, Output, stdio};
use crate::base::blocking::off_thread;
use crate::base::os;
use crate::harness::Choices;
use crate::session::Folder;

type Peer = ConnectionTo<Client>;

#[expect(clippy::large_enum_variant, reason = "nearly every message is a request")]
enum Incoming {
    Request(Box<wire::ClientRequest>, Responder),
    Cancel(wire::SessionId),
}

/// Serves until stdin ends. `choices` are those of each new session.
pub(crate) async fn serve(hub: &Hub, choices: &Choices, output: &Output) -> Result<(), Error> {
    let incoming = stdio::messages(output.clone()).map(|message| io::Result::Ok(message.to_string()));
    let outgoing = sink::unfold(output.clone(), |output, line: String| async move {
        output.line(line);
        io::Result::Ok(output)
    });
    // The library reads nothing while a handler runs, so these only pass their message on.
    let (requests, mut queue) = mpsc::unbounded_channel();
    let cancels = requests.clone();
    Agent
        .v1()
        .on_receive_request(
            async move |request: wire::ClientRequest, responder: Responder, _: Peer| {
                requests.send(Incoming::Request(Box::new(request), responder)).map_err(failed)
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: wire::CancelNotification, _: Peer| {
                cancels.send(Incoming::Cancel(cancel.session_id)).map_err(failed)
            },
            on_receive_notification!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |peer: Peer| {
            let (mut router, mut sessions) = (Router { hub, open: HashMap::new() }, FuturesUnordered::new());
            loop {
                tokio::select! {
                    biased;
                    Some(incoming) = queue.recv() => {
                        sessions.extend(router.route(incoming).await.map(|setup| setup.run(hub, choices, &peer)));
                    }
                    Some(()) = sessions.next() => {}
                    () = peer.incoming_closed() => return Ok(()),
                }
            }
        })
        .await
}

struct Router<'a> {
    hub: &'a Hub,
    open: HashMap<wire::SessionId, mpsc::UnboundedSender<SessionCommand>>,
}

impl Router<'_> {
    /// Answers a message or forwards it to its session. Returns a `Setup` if a session must be opened first.
    async fn route(&mut self, incoming: Incoming) -> Option<Setup> {
        use wire::ClientRequest as Request;
        self.open.retain(|_, inbox| !inbox.is_closed());
        let (request, responder) = match incoming {
            Incoming::Request(request, responder) => (*request, responder),
            Incoming::Cancel(id) => {
                self.pass(&id, SessionCommand::Cancel);
                return None;
            }
        };
        match request {
            Request::InitializeRequest(_) => respond(responder, Ok(capabilities())),
            Request::NewSessionRequest(new) => return self.admit(None, new, responder),
            Request::LoadSessionRequest(load) if self.open.contains_key(&load.session_id) => {
                self.pass(&load.session_id, SessionCommand::Replay(responder));
            }
            Request::LoadSessionRequest(load) => {
                let wanted = wire::NewSessionRequest::new(load.cwd)
                    .mcp_servers(load.mcp_servers)
                    .additional_directories(load.additional_directories)
                    .system_prompt(load.system_prompt);
                return self.admit(Some(load.session_id), wanted, responder);
            }
            Request::ListSessionsRequest(list) => respond(responder, Ok(self.list(&list).await)),
            Request::PromptRequest(prompt) => {
                self.pass(&prompt.session_id, SessionCommand::Prompt(prompt.prompt, responder))
            }
            Request::CloseSessionRequest(close) => {
                self.pass(&close.session_id, SessionCommand::Close(responder))
            }
            _ => refuse(responder, Error::method_not_found()),
        }
        None
    }

    fn admit(
        &mut self,
        stored: Option<wire::SessionId>,
        wanted: wire::NewSessionRequest,
        responder: Responder,
    ) -> Option<Setup> {
        let home = &self.hub.env.home;
        let folder = match stored.map_or_else(|| Ok(Folder::fresh(home)), |id| Folder::find(home, &id.0)) {
            Ok(folder) => folder,
            Err(problem) => {
                refuse(responder, invalid(problem));
                return None;
            }
        };
        let (sender, inbox) = mpsc::unbounded_channel();
        self.open.insert(wire::SessionId::new(folder.id.clone()), sender);
        Some(Setup { folder, wanted, responder, inbox })
    }

    fn pass(&self, id: &wire::SessionId, order: SessionCommand) {
        match self.open.get(id) {
            Some(inbox) => inbox.send(order).unwrap_or_else(|unsent| unsent.0.refuse(id)),
            None => order.refuse(id),
        }
    }

    async fn list(&self, wanted: &wire::ListSessionsRequest) -> wire::ListSessionsResponse {
        let workspace = wanted.cwd.as_ref().map(|cwd| os::canonicalize(cwd).unwrap_or_else(|_| cwd.clone()));
        let env = self.hub.env.clone();
        let (mut listings, faults) = off_thread(move || Folder::list(&env.home)).await;
        faults.into_iter().for_each(|fault| self.hub.env.warnings.warn(fault));
        listings.retain(|listing| workspace.as_ref().is_none_or(|workspace| *workspace == *listing.cwd));
        let sessions = listings.into_iter().map(|listing| {
            let updated = jiff::Timestamp::from_millisecond(listing.updated_at as i64).ok();
            wire::SessionInfo::new(listing.id, listing.cwd)
                .title(listing.title)
                .updated_at(updated.map(|time| time.to_string()))
        });
        wire::ListSessionsResponse::new(sessions.collect())
    }
}

fn capabilities() -> wire::InitializeResponse {
    let sessions = wire::SessionCapabilities::new()
        .list(wire::SessionListCapabilities::new())
        .close(wire::SessionCloseCapabilities::new());
    let capabilities = wire::AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(wire::PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(wire::McpCapabilities::new().http(true))
        .session_capabilities(sessions);
    wire::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(wire::Implementation::new("qdsh", env!("CARGO_PKG_VERSION")))
}

fn respond(responder: Responder, result: Result<impl Serialize, Error>) {
    let result = result.and_then(|response| serde_json::to_value(response).map_err(failed));
    // It fails only when the connection is ending, which ends the server too.
    let _ = responder.respond_with_result(result);
}

fn refuse(responder: Responder, error: Error) {
    respond(responder, Err::<(), _>(error));
}

// Editors show the message, and seldom the data.
fn invalid(cause: impl Display) -> Error {
    Error::new(Error::invalid_params().code, cause.to_string())
}

fn failed(cause: impl Display) -> Error {
    Error::new(Error::internal_error().code, cause.to_string())
}
