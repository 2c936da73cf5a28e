//! Reads a line that names the version of its format, as each kind of stored file has.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) fn damaged(path: &Path, line: usize, cause: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{}:{line}: {cause}", path.display()))
}

/// Refuses a `version` above `newest` before it reads the rest, which may have another shape. `what` is for messages.
pub(crate) fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    number: usize,
    line: &str,
    newest: u32,
    what: &str,
) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(default)]
        version: u32,
    }
    let invalid = |error| damaged(path, number, format_args!("this is not {what}: {error}"));
    let Versioned { version } = serde_json::from_str(line).map_err(invalid)?;
    if version > newest {
        let cause = format!("a newer qdsh wrote this file (version {version}); upgrade to open it");
        return Err(damaged(path, number, cause));
    }
    serde_json::from_str(line).map_err(invalid)
}
