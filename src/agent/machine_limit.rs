//! A call that meets a limit of the machine fails its turn. A model would take the error for a fact about its task.

use parking_lot::Mutex;

use super::{Agent, ToolError, ToolResult};
use crate::base::{Code, Failure};

/// Kept on the agent, so that a program or a listener that swallows the error cannot hide it.
#[derive(Default)]
struct LimitMet(Mutex<Option<Failure>>);

impl Agent {
    /// If `error` is a limit of the machine, the turn fails before its next call or request.
    pub(crate) fn note_machine_limit(&self, error: &ToolError) {
        if error.code == Code::MachineLimit {
            self.scope.state::<LimitMet>().0.lock().get_or_insert_with(|| error.clone().into());
        }
    }

    pub(super) fn check_machine_limit(&self) -> Result<(), Failure> {
        self.scope.state::<LimitMet>().0.lock().clone().map_or(Ok(()), Err)
    }

    /// Call it before a request or a tool call.
    pub(super) fn may_go_on(&self) -> Result<(), Failure> {
        self.check_machine_limit().and_then(|()| self.checkpoint())
    }

    pub(super) fn forget_machine_limit(&self) {
        self.scope.state::<LimitMet>().0.lock().take();
    }
}

/// Every call needs a result in the log. If the session goes on later, the model reads only that it should try again.
pub(super) fn as_interruption(result: ToolResult) -> ToolResult {
    if result.error.as_ref().is_some_and(|error| error.code == Code::MachineLimit) {
        return ToolError::new(Code::MachineLimit, "the call was interrupted; make it again").into();
    }
    result
}
