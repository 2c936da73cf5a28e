//! Errors that mean the machine ran out of something. They are no agent's fault, and no model can work around them.

use std::io;

use rustix::io::Errno;

use super::{Code, Failure};

impl Failure {
    /// The failure for `error`, if a limit of the machine caused it.
    pub(crate) fn machine_limit(error: &io::Error) -> Option<Self> {
        let (limit, fix) = match Errno::from_io_error(error)? {
            Errno::MFILE => ("the limit on open files is reached", "raise `ulimit -n`"),
            Errno::NFILE => ("the system's limit on open files is reached", "close other programs"),
            Errno::NOMEM => ("the machine is out of memory", "free some memory or raise `ulimit -v`"),
            Errno::NOSPC | Errno::DQUOT => ("the disk or its quota is full", "free some space"),
            _ => return None,
        };
        Some(describe(limit, fix, error))
    }

    /// The same for an error from starting a process, where `EAGAIN` means that there are too many.
    pub(crate) fn machine_limit_on_spawn(error: &io::Error) -> Option<Self> {
        if Errno::from_io_error(error) == Some(Errno::AGAIN) {
            let fix = "raise `ulimit -u` or the container's limit on processes";
            return Some(describe("the limit on processes is reached", fix, error));
        }
        Self::machine_limit(error)
    }
}

fn describe(limit: &str, fix: &str, error: &io::Error) -> Failure {
    Failure::new(Code::MachineLimit, format!("{limit}: {error}\n  fix: {fix}, or run fewer agents at once"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eagain_is_a_limit_only_when_a_process_starts() {
        assert_eq!(Failure::machine_limit(&Errno::AGAIN.into()), None);
        let failure = Failure::machine_limit_on_spawn(&Errno::AGAIN.into()).unwrap();
        assert!(failure.is_fatal() && failure.message.contains("ulimit -u"));
        assert_eq!(Failure::machine_limit_on_spawn(&Errno::NOENT.into()), None);
    }
}
