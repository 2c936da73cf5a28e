//! An open session: it takes the client's commands, and sends updates and permission requests.

use std::collections::HashMap;

use futures_util::future::{AbortHandle, LocalBoxFuture, OptionFuture, abortable};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;

use super::prompt::{self, Ending};
use super::updates::{self, Translator};
use super::{Peer, Responder, asks, invalid, refuse, respond, wire};
use crate::serve::{Conversation, Update};
use crate::services::commands;

pub(super) enum SessionCommand {
    Prompt(Vec<wire::ContentBlock>, Responder),
    Replay(Responder),
    Close(Responder),
    Cancel,
}

impl SessionCommand {
    pub(super) fn refuse(self, id: &wire::SessionId) {
        if let Self::Prompt(_, responder) | Self::Replay(responder) | Self::Close(responder) = self {
            refuse(responder, invalid(format!("the session `{id}` is not open")));
        }
    }
}

/// A prompt that has not had its response.
struct Pending<'a> {
    work: LocalBoxFuture<'a, Ending>,
    responder: Responder,
}

pub(super) struct Session<'a> {
    id: wire::SessionId,
    conversation: &'a Conversation,
    peer: &'a Peer,
    updates: mpsc::UnboundedReceiver<Update>,
    translator: Translator<'a>,
    prompt: Option<Pending<'a>>,
    asking: FuturesUnordered<LocalBoxFuture<'a, ()>>,
    open_asks: HashMap<u64, AbortHandle>,
}

impl<'a> Session<'a> {
    pub(super) fn new(conversation: &'a Conversation, peer: &'a Peer) -> Self {
        let following = conversation.follow();
        let mut session = Self {
            id: wire::SessionId::new(conversation.id().to_owned()),
            conversation,
            peer,
            updates: following.updates,
            translator: Translator::new(&conversation.agent),
            prompt: None,
            asking: FuturesUnordered::new(),
            open_asks: HashMap::new(),
        };
        following.asks.into_iter().for_each(|ask| session.relay(Update::Asked(ask)));
        session
    }

    pub(super) fn replay(&self, responder: Responder) {
        let agent = &self.conversation.agent;
        agent
            .session
            .events_from(0)
            .iter()
            .for_each(|event| self.send(Translator::new(agent).translate_stored(event)));
        respond(responder, Ok(wire::LoadSessionResponse::new()));
    }

    pub(super) async fn serve(mut self, inbox: &mut mpsc::UnboundedReceiver<SessionCommand>) {
        self.send([updates::commands(commands::list(&self.conversation.agent).await)]);
        loop {
            let work = OptionFuture::from(self.prompt.as_mut().map(|prompt| &mut prompt.work));
            tokio::select! {
                biased;
                order = inbox.recv() => match order {
                    Some(SessionCommand::Prompt(content, responder)) => self.begin(content, responder),
                    Some(SessionCommand::Replay(responder)) => self.replay(responder),
                    Some(SessionCommand::Cancel) => self.cancel(),
                    Some(SessionCommand::Close(responder)) => return self.close(responder).await,
                    None => return,
                },
                Some(update) = self.updates.recv() => self.relay(update),
                Some(()) = self.asking.next() => {}
                Some(ending) = work => self.end(ending),
            }
        }
    }

    fn send(&self, updates: impl IntoIterator<Item = wire::SessionUpdate>) {
        for update in updates {
            // It fails only when the connection is ending, which ends the session too.
            let _ = self.peer.send_notification(wire::SessionNotification::new(self.id.clone(), update));
        }
    }

    fn relay(&mut self, update: Update) {
        match update {
            Update::Asked(ask) => {
                let (id, conversation) = (ask.id, self.conversation);
                let (asking, handle) = abortable(asks::request_permission(conversation, self.peer, ask));
                self.asking.push(asking.map(drop).boxed_local());
                self.open_asks.insert(id, handle);
            }
            Update::Settled(id) => self.open_asks.remove(&id).iter().for_each(AbortHandle::abort),
            update => {
                let told = self.translator.translate(update);
                self.send(told);
            }
        }
    }

    fn begin(&mut self, content: Vec<wire::ContentBlock>, responder: Responder) {
        if self.prompt.is_some() {
            return refuse(
                responder,
                invalid("the session is busy with a prompt; wait for it, or cancel it"),
            );
        }
        self.prompt =
            Some(Pending { work: prompt::run(self.conversation, content).boxed_local(), responder });
    }

    fn cancel(&mut self) {
        self.conversation.cancel();
        if let Some(pending) = &mut self.prompt {
            pending.work = prompt::cancelled(self.conversation).boxed_local();
        }
    }

    /// The protocol wants every update of a prompt before its response.
    fn end(&mut self, Ending { note, stop }: Ending) {
        while let Ok(update) = self.updates.try_recv() {
            self.relay(update);
        }
        self.send(note.and_then(updates::message_chunk));
        if let Some(Pending { responder, .. }) = self.prompt.take() {
            respond(responder, stop.map(wire::PromptResponse::new));
        }
    }

    async fn close(mut self, responder: Responder) {
        self.cancel();
        let ending = prompt::cancelled(self.conversation).await;
        self.end(ending);
        respond(responder, Ok(wire::CloseSessionResponse::new()));
    }
}
