//! The methods, and the sessions that they have opened.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::params::{Initialize, Move, Named, Prompt, read};
use super::relay::Relay;
use super::{METHOD_NOT_FOUND, RpcError};
use crate::agent::Agent;
use crate::base::Code;
use crate::harness::Choices;
use crate::serve::{Conversation, Hub, OpenSession, Output};
use crate::session::Folder;

pub(super) enum Outcome {
    Now(Value),
    WhenFinished(Arc<Agent>),
    /// The server stops after it.
    Last,
}

pub(super) struct Server<'a> {
    hub: &'a Hub,
    relay: Relay,
    setup: Option<Initialize>,
    sessions: HashMap<String, Conversation>,
}

impl<'a> Server<'a> {
    pub(super) fn new(hub: &'a Hub, output: &Output) -> Self {
        Self { hub, relay: Relay::new(output.clone()), setup: None, sessions: HashMap::new() }
    }

    pub(super) async fn call(&mut self, method: &str, params: &Value) -> Result<Outcome, RpcError> {
        Ok(Outcome::Now(match method {
            "initialize" => {
                self.initialize(read(params)?).await?;
                json!({ "serverInfo": { "name": "qdsh", "version": env!("CARGO_PKG_VERSION") } })
            }
            "session/prompt" => {
                let prompt: Prompt = read(params)?;
                let content = prompt.content()?;
                json!({ "messageId": self.session(&prompt.session_id).await?.send(content).id })
            }
            "session/resume" => {
                let Named { session_id } = read(params)?;
                if self.sessions.contains_key(&session_id) {
                    return Err(format!("the session `{session_id}` is open already").into());
                }
                self.open(Folder::find(&self.hub.env.home, &session_id)?).await?;
                json!({})
            }
            "session/wait" => {
                let Named { session_id } = read(params)?;
                let open = self.sessions.get(&session_id);
                let open = open.ok_or_else(|| format!("the session `{session_id}` is not open"))?;
                return Ok(Outcome::WhenFinished(Arc::clone(&open.agent)));
            }
            "session/working-directory/get" => {
                let Named { session_id } = read(params)?;
                json!({ "cwd": self.session(&session_id).await?.agent.directory().to_string_lossy() })
            }
            "session/working-directory/set" => {
                let Move { session_id, path } = read(params)?;
                json!({ "cwd": self.session(&session_id).await?.agent.enter(&path)?.to_string_lossy() })
            }
            "shutdown" => {
                self.close().await;
                return Ok(Outcome::Last);
            }
            _ => return Err(RpcError(METHOD_NOT_FOUND, format!("there is no method {method:.80?}"))),
        }))
    }

    async fn initialize(&mut self, mut setup: Initialize) -> Result<(), RpcError> {
        let harness = self.hub.harness(&setup.cwd).await?;
        let mut spec = harness.spec(&Choices::default()).await?;
        spec.route = setup.route(spec.route);
        match spec.check_route() {
            // As in dsh, only a turn needs the key.
            Err(failure) if failure.code != Code::MissingCredential => return Err(failure.into()),
            _ => {}
        }
        setup.cwd = spec.cwd;
        self.setup = Some(setup);
        Ok(())
    }

    fn setup(&self) -> Result<&Initialize, RpcError> {
        Ok(self.setup.as_ref().ok_or("call `initialize` first")?)
    }

    /// The first use of an id opens its session.
    async fn session(&mut self, id: &str) -> Result<&Conversation, RpcError> {
        if !self.sessions.contains_key(id) {
            let folder = Folder::named(&self.hub.env.home, id)?;
            // Refuse an id from another workspace, so that accidental reuse does not run an agent there.
            if let Ok(stored) = folder.listing().await
                && self.setup()?.cwd != *stored.cwd
            {
                let cause = format!("the session `{id}` belongs to the workspace {}", stored.cwd);
                return Err(format!("{cause}; resume it to go on there, or use another id").into());
            }
            self.open(folder).await?;
        }
        Ok(&self.sessions[id])
    }

    async fn open(&mut self, folder: Folder) -> Result<(), RpcError> {
        let (setup, id, relay) = (self.setup()?, folder.id.clone(), self.relay.clone());
        let opening = OpenSession {
            folder: Some(folder),
            workspace: Some(setup.cwd.clone()),
            ..OpenSession::default()
        };
        let conversation = self.hub.open(opening, |scope| relay.install(scope)).await?;
        let agent = &conversation.agent;
        agent.install_in_descendants(Arc::new(move |scope| relay.install(scope)));
        agent.set_route(setup.route(agent.route()));
        self.sessions.insert(id, conversation);
        Ok(())
    }

    /// Resolves when each session has recorded the end of its turn.
    async fn close(&mut self) {
        let agents: Vec<_> = self.sessions.drain().map(|(_, open)| Arc::clone(&open.agent)).collect();
        for agent in agents {
            agent.idle().await;
        }
    }
}
