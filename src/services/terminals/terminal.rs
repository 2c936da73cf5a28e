//! One open terminal: a back end's session, which takes one send at a time and is closed once.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use serde::Serialize;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;

use super::{Input, Operation, Session, Status};
use crate::agent::{Host, ToolError};
use crate::base::{Code, catch_panic};
use crate::sandbox::Mode;

/// How long a back end has to close a session for which no caller waits.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Terminal {
    pub id: String,
    pub session: Arc<dyn Session>,
    pub(super) name: Option<String>,
    pub(super) kind: String,
    /// The owner's sandbox mode when it was opened.
    pub(super) mode: Mode,
    pub(super) host: Weak<Host>,
    pub(super) state: State,
}

#[derive(Default)]
pub(super) struct State {
    /// Held during a send.
    sending: Arc<Mutex<()>>,
    /// Held while it is being closed.
    closing: Mutex<()>,
    closed: CancellationToken,
    /// Why qdsh ended it, if no caller asked for that.
    abandoned: OnceLock<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snapshot {
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<i32>,
    pub status: Status,
}

impl Terminal {
    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot {
            session_id: self.id.clone(),
            name: self.name.clone(),
            kind: self.kind.clone(),
            pid: self.session.pid(),
            status: self.session.status(),
        }
    }

    /// The right to send, until the guard is dropped.
    pub(crate) fn reserve(&self) -> Result<OwnedMutexGuard<()>, ToolError> {
        let id = &self.id;
        let over = |how: String| {
            Err(ToolError::new(Code::TerminalFailed, format!("the terminal {id} {how}; open another")))
        };
        match (self.state.abandoned.get(), self.session.status()) {
            (Some(reason), _) => over(format!("was ended because {reason}")),
            (None, status @ Status::Exited { .. }) => over(format!("has {status}")),
            (None, _) if self.state.closing.try_lock().is_err() => over("is closing".to_owned()),
            (None, _) => self.state.sending.clone().try_lock_owned().map_err(|_| {
                let advice = format!("{id} is busy with an earlier send; wait for it, or send it a signal");
                ToolError::new(Code::SendActive, advice)
            }),
        }
    }

    /// It may be called from any thread.
    pub(crate) fn send(&self, input: Input) -> Result<Arc<Operation>, ToolError> {
        let gone = || ToolError::new(Code::TerminalFailed, "the terminal was closed");
        let (reserved, host) = (self.reserve()?, self.host.upgrade().ok_or_else(gone)?);
        let operation = Arc::new(Operation::new(self.session.clone()));
        let (session, running, closed) = (self.session.clone(), operation.clone(), self.state.closed.clone());
        host.spawn(async move {
            // A plugin's session may never answer, and that must not hold up qdsh's exit.
            let given_up = async {
                closed.cancelled().await;
                tokio::time::sleep(Duration::from_secs(1)).await;
            };
            let outcome = tokio::select! {
                sent = catch_panic(session.send(input, running.interrupt.clone())) => {
                    sent.unwrap_or_else(|panic| Err(panic.into()))
                }
                () = given_up => Err(gone()),
            };
            drop(reserved);
            // Only this task sets it.
            let _ = running.outcome.set(outcome);
        });
        Ok(operation)
    }

    /// Waits until its processes are gone. False if another call closed it meanwhile.
    pub(crate) async fn close(&self, reason: &str) -> Result<bool, ToolError> {
        let _closing = self.state.closing.lock().await;
        if self.is_closed() {
            return Ok(false);
        }
        self.session.close(reason).await?;
        self.state.closed.cancel();
        Ok(true)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.closed.is_cancelled()
    }

    /// Ends its processes without waiting. It stays listed, so that its owner can learn why and read its output.
    pub(super) fn abandon(&self, reason: &'static str) {
        let is_first = !self.is_closed() && self.state.abandoned.set(reason).is_ok();
        let Some(host) = self.host.upgrade().filter(|_| is_first) else { return };
        let (session, env, id) = (self.session.clone(), host.env.clone(), self.id.clone());
        host.spawn(async move {
            if let Ok(Err(error)) = tokio::time::timeout(PATIENCE, session.close(reason)).await {
                env.warnings.warn(format_args!("the terminal {id} could not be closed: {error}"));
            }
        });
    }

    /// Like [`abandon`](Self::abandon), for a terminal that nobody will ask about again.
    pub(super) fn discard(&self, reason: &'static str) {
        self.abandon(reason);
        self.state.closed.cancel();
    }
}
