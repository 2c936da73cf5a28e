//! Reads the files of a project that end up in prompts, such as instructions, skills and agents.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::base::{Environment, Problem, SourceFile, decode, os};
use crate::sandbox::Policy;

/// Reads an untrusted file, which may be a symlink to a secret or a device. Trailing whitespace is trimmed.
pub(crate) fn read(env: &Environment, path: &Path, most_bytes: u64) -> io::Result<String> {
    let policy = Policy::read_only(env.cwd.clone(), env.home.secrets());
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if policy.is_secret(path) {
        return Err(io::Error::other("it leads to a file that holds keys"));
    }
    if metadata.len() > most_bytes {
        return Err(io::Error::other(format!("it is larger than the limit of {most_bytes} bytes")));
    }
    // Files in /proc report a length of 0, so reading only that much keeps /proc/self/environ from leaking.
    let mut bytes = Vec::new();
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(decode(&bytes)?.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n"))
}

/// Like [`read`], for a file that messages will quote.
pub(crate) fn source(env: &Environment, path: &Path, most_bytes: u64) -> Result<Arc<SourceFile>, Problem> {
    let name = os::slashed(path.strip_prefix(&env.cwd).unwrap_or(path)).into_owned();
    let text =
        read(env, path, most_bytes).map_err(|error| Problem::new(format!("cannot read {name}: {error}")))?;
    Ok(Arc::new(SourceFile { name, path: Some(path.to_owned()), text }))
}
