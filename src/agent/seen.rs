//! The files that an agent has seen since its last tool result, which the next result takes to the log.

use parking_lot::Mutex;

use crate::session::SeenFiles;

#[derive(Default)]
pub(crate) struct NewlySeen(pub Mutex<SeenFiles>);

impl NewlySeen {
    pub(super) fn take(&self) -> SeenFiles {
        std::mem::take(&mut self.0.lock())
    }
}
