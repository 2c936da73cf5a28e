//! What qdsh's own stdout and stderr are connected to.

use std::io;

use rustix::fs::{FileType, fstat};

/// Whether stderr is a pipe or a socket, whose reader can make a write wait.
pub(crate) fn stderr_is_pipe() -> bool {
    let kind = fstat(io::stderr()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::Socket))
}

pub(crate) fn stderr_is_stdout() -> bool {
    matches!((fstat(io::stdout()), fstat(io::stderr())), (Ok(out), Ok(err)) if (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino))
}

/// One write, which does not hold the standard library's lock while it waits.
pub(crate) fn write_stderr(bytes: &[u8]) -> io::Result<usize> {
    Ok(rustix::io::write(io::stderr(), bytes)?)
}
