//! How an agent's events reach its observers and the disk.

use std::io::ErrorKind;
use std::sync::Arc;

use super::{Agent, Notice};
use crate::base::{Code, Failure, blocking};
use crate::session::{Body, Event, Span};

impl Agent {
    pub(crate) fn record(self: &Arc<Self>, body: Body) -> Arc<Event> {
        self.record_replacing(body, None)
    }

    pub(crate) fn record_replacing(self: &Arc<Self>, body: Body, replaces: Option<Span>) -> Arc<Event> {
        let event = self.session.append(body, replaces);
        self.notify(&Notice::Event(&event));
        event
    }

    /// Flushes the log. Call it before a request or a tool call, so that a crash cannot lose the record of it.
    pub(crate) fn checkpoint(&self) -> Result<(), Failure> {
        self.session.flush().map_err(Failure::storage)
    }

    /// Warns if the log could not be saved, unless the turn has already failed with a storage error.
    pub(super) fn warn_if_unsaved(&self, saved: std::io::Result<()>) {
        if let Err(error) = saved
            && !self.answer().is_err_and(|failure| failure.code == Code::Storage)
        {
            self.host().env.warnings.warn(error);
        }
    }

    /// Flushes the log, and has a top-level agent's synced in the background.
    pub(super) fn save(&self) {
        self.warn_if_unsaved(self.session.flush());
        if !self.is_child()
            && let Some(sync) = self.session.syncer()
        {
            let env = self.host().env.clone();
            blocking::defer(move || match sync() {
                Err(error) if error.kind() != ErrorKind::NotFound => env.warnings.warn(error),
                _ => {}
            });
        }
    }
}
