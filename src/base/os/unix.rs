//! Paths and files on Linux and macOS.

use std::io;
use std::path::{Path, PathBuf};

/// The absolute path with every link resolved.
#[expect(clippy::disallowed_methods)]
pub(crate) fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    std::fs::canonicalize(path)
}
