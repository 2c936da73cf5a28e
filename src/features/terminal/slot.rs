//! Where an agent keeps its shells between calls.

use tokio::sync::Mutex;

use super::shell::Shell;
use crate::agent::Agent;
use crate::sandbox::Mode;
use crate::services::shell::Dialect;

#[derive(Default)]
pub(super) struct Slots {
    bash: Mutex<Slot>,
    pwsh: Mutex<Slot>,
}

impl Slots {
    pub(super) fn of(&self, dialect: Dialect) -> &Mutex<Slot> {
        match dialect {
            Dialect::Bash => &self.bash,
            Dialect::Pwsh => &self.pwsh,
        }
    }
}

#[derive(Default)]
pub(super) struct Slot {
    /// A shell that waits for a command, and the agent's mode when it started.
    pub idle: Option<(Shell, Mode)>,
    /// Why the shell is gone, if the model has yet to be told.
    pub lost: Option<&'static str>,
}

impl Slot {
    pub(super) fn retire_if_outdated(&mut self, agent: &Agent) {
        if self.idle.take_if(|(_, mode)| *mode != agent.mode()).is_some() {
            self.lost = Some("the sandbox mode changed");
        }
    }
}
