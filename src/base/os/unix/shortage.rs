//! The errors that mean the machine ran out of something.

use std::io;

use rustix::io::Errno;

use crate::base::os::Shortage;

pub(crate) fn shortage(error: &io::Error) -> Option<Shortage> {
    let (cause, fix) = match Errno::from_io_error(error)? {
        Errno::MFILE => ("the limit on open files is reached", "raise `ulimit -n`"),
        Errno::NFILE => ("the system's limit on open files is reached", "close other programs"),
        Errno::NOMEM => ("the machine is out of memory", "free some memory or raise `ulimit -v`"),
        Errno::NOSPC | Errno::DQUOT => ("the disk or its quota is full", "free some space"),
        _ => return None,
    };
    Some(Shortage { cause, fix })
}

/// The same for an error from starting a process, where `EAGAIN` means that there are too many.
pub(crate) fn shortage_on_spawn(error: &io::Error) -> Option<Shortage> {
    if Errno::from_io_error(error) == Some(Errno::AGAIN) {
        let fix = "raise `ulimit -u` or the container's limit on processes";
        return Some(Shortage { cause: "the limit on processes is reached", fix });
    }
    shortage(error)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Failure;

    #[test]
    fn eagain_is_a_limit_only_when_a_process_starts() {
        assert_eq!(Failure::machine_limit(&Errno::AGAIN.into()), None);
        let failure = Failure::machine_limit_on_spawn(&Errno::AGAIN.into()).unwrap();
        assert!(failure.is_fatal() && failure.message.contains("ulimit -u"));
        assert_eq!(Failure::machine_limit_on_spawn(&Errno::NOENT.into()), None);
    }
}
