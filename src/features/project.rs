//! Helpers for instruction files and skills: finding the project root, and safely reading files from a project.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::base::{Environment, decode};
use crate::sandbox::Policy;

/// The nearest folder from `cwd` upward that holds one of `markers`, or else `cwd`.
pub(super) fn root<'a>(cwd: &'a Path, markers: &[impl AsRef<Path>]) -> &'a Path {
    cwd.ancestors().find(|folder| markers.iter().any(|marker| folder.join(marker).exists())).unwrap_or(cwd)
}

/// Reads an untrusted file, which may be a symlink to a secret or a device. Trailing whitespace is trimmed.
pub(super) fn read(env: &Environment, path: &Path, most_bytes: u64) -> io::Result<String> {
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

/// A path from a row's config, made absolute.
pub(super) fn configured(env: &Environment, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => env.cwd.join(path),
    }
}

/// A bounded cache of scan results. Concurrent callers with the same key share one scan.
pub(super) struct ScanCache<K, T>(Mutex<IndexMap<K, Arc<OnceCell<Arc<T>>>>>);

const MAX_SCANS: usize = 128;

impl<K: Hash + Eq, T> ScanCache<K, T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(super) fn forget(&self, key: &K) {
        self.0.lock().shift_remove(key);
    }

    pub(super) async fn get(&self, key: K, scan: impl Future<Output = T>) -> Arc<T> {
        let cell = {
            let mut cells = self.0.lock();
            let cell = cells.entry(key).or_default().clone();
            if cells.len() > MAX_SCANS {
                cells.shift_remove_index(0);
            }
            cell
        };
        cell.get_or_init(|| async { Arc::new(scan.await) }).await.clone()
    }
}
