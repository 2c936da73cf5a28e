//! Errors that mean the machine ran out of something. They are no agent's fault, and no model can work around them.

use std::io;

use super::os::{self, Shortage};
use super::{Code, Failure};

impl Failure {
    /// The failure for `error`, if a limit of the machine caused it.
    pub(crate) fn machine_limit(error: &io::Error) -> Option<Self> {
        os::shortage(error).map(|shortage| describe(shortage, error))
    }

    /// The same for an error from starting a process.
    pub(crate) fn machine_limit_on_spawn(error: &io::Error) -> Option<Self> {
        os::shortage_on_spawn(error).map(|shortage| describe(shortage, error))
    }
}

fn describe(Shortage { cause, fix }: Shortage, error: &io::Error) -> Failure {
    Failure::new(Code::MachineLimit, format!("{cause}: {error}\n  fix: {fix}, or run fewer agents at once"))
}
