//! Sockets on Windows. There Node takes a path to mean a named pipe, which cannot be closed in one direction as a socket can.

use std::io;

use futures_util::stream;
use tokio::io::Empty;

/// On Windows, `SO_REUSEADDR` would let a listener take a port that another one holds.
pub(crate) const REUSES_ADDRESS: bool = false;

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "named pipes are not supported by qdsh")
}

pub(crate) async fn connect_path(_path: &str) -> io::Result<Empty> {
    Err(unsupported())
}

pub(crate) fn listen_path(_path: String) -> io::Result<stream::Empty<io::Result<Empty>>> {
    Err(unsupported())
}
