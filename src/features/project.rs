//! What several rows need to find files: the project's root, a path from a row's config, and a cache of scans.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::base::{Environment, expand_tilde};

/// The nearest folder from `cwd` upward that holds one of `markers`, or else `cwd`.
pub(super) fn root<'a>(cwd: &'a Path, markers: &[impl AsRef<Path>]) -> &'a Path {
    cwd.ancestors().find(|folder| markers.iter().any(|marker| folder.join(marker).exists())).unwrap_or(cwd)
}

/// A path from a row's config, made absolute.
pub(super) fn configured(env: &Environment, path: &Path) -> PathBuf {
    env.cwd.join(expand_tilde(path))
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
