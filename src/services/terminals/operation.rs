//! A send that is under way. It runs as a task of its own, so that it can interrupt its program when cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use super::{Delta, Sent, Session};
use crate::agent::ToolError;

pub(crate) struct Operation {
    session: Arc<dyn Session>,
    pub(super) interrupt: CancellationToken,
    pub(super) outcome: SetOnce<Result<Sent, ToolError>>,
    is_outcome_read: AtomicBool,
}

impl Operation {
    pub(super) fn new(session: Arc<dyn Session>) -> Self {
        let (interrupt, is_outcome_read) = Default::default();
        Self { session, interrupt, outcome: SetOnce::new(), is_outcome_read }
    }

    pub(crate) async fn done(&self) -> Result<Sent, ToolError> {
        self.outcome.wait().await.clone()
    }

    /// The output since the last call.
    pub(crate) fn read_output(&self) -> Delta {
        match self.outcome.get() {
            None => self.session.take_unread(),
            Some(Ok(sent)) if !self.is_outcome_read.swap(true, Ordering::Relaxed) => {
                Delta { delta: sent.viewport.clone(), truncated: sent.truncated }
            }
            Some(_) => Delta::default(),
        }
    }

    /// Interrupts the foreground program. False if the send has returned already.
    pub(crate) fn cancel(&self) -> bool {
        self.interrupt.cancel();
        self.outcome.get().is_none()
    }
}
