//! Makes repairs of the same files take turns, and keeps other changes off those files meanwhile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::watch;

use crate::base::os;

/// Claims in the order in which they were made. Each waits for the earlier ones that it clashes with, and takes all
/// its files at once, so there is no deadlock and no starvation.
#[derive(Default)]
pub(in crate::workflow) struct FileLocks(watch::Sender<Vec<Arc<Files>>>);

struct Files {
    paths: HashSet<PathBuf>,
    is_exclusive: bool,
}

/// Dropping it releases the files.
pub(in crate::workflow) struct Claim {
    claims: watch::Sender<Vec<Arc<Files>>>,
    files: Arc<Files>,
}

impl FileLocks {
    /// For a change in the queue, which may be there beside other changes to the same files.
    pub(in crate::workflow) async fn shared(&self, paths: &[PathBuf]) -> Claim {
        self.claim(Files { paths: paths.iter().map(|path| key(path)).collect(), is_exclusive: false }).await
    }

    /// For a repair.
    pub(in crate::workflow) async fn exclusive(&self, paths: impl IntoIterator<Item = PathBuf>) -> Claim {
        self.claim(Files { paths: paths.into_iter().map(|path| key(&path)).collect(), is_exclusive: true })
            .await
    }

    async fn claim(&self, files: Files) -> Claim {
        let claim = Claim { claims: self.0.clone(), files: Arc::new(files) };
        // A new claim frees nobody, so it wakes nobody.
        self.0.send_if_modified(|claims| {
            claims.push(claim.files.clone());
            false
        });
        let own = &claim.files;
        let clashes = |other: &Arc<Files>| {
            (own.is_exclusive || other.is_exclusive) && !own.paths.is_disjoint(&other.paths)
        };
        let is_first = |claims: &Vec<Arc<Files>>| {
            !claims.iter().take_while(|other| !Arc::ptr_eq(other, own)).any(clashes)
        };
        // The sender is a field of `self`, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(is_first).await;
        claim
    }
}

fn key(path: &Path) -> PathBuf {
    os::path_key(path).into_owned()
}

impl Claim {
    pub(in crate::workflow) fn covers(&self, paths: &[PathBuf]) -> bool {
        paths.iter().all(|path| self.files.paths.contains(&*os::path_key(path)))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claims.send_modify(|claims| claims.retain(|other| !Arc::ptr_eq(other, &self.files)));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_repair_waits_for_queued_changes_and_later_ones_wait_for_it() {
        let (locks, a, b) = (FileLocks::default(), [PathBuf::from("a")], [PathBuf::from("b")]);
        let queued = [(); 2].map(|()| locks.shared(&a).now_or_never().unwrap());
        let mut repair = Box::pin(locks.exclusive(a.clone()));
        assert!((&mut repair).now_or_never().is_none());
        let mut later = Box::pin(locks.shared(&a));
        assert!((&mut later).now_or_never().is_none() && locks.shared(&b).now_or_never().is_some());
        drop(queued);
        let held = repair.now_or_never().unwrap();
        assert!((&mut later).now_or_never().is_none());
        drop(held);
        assert!(later.now_or_never().is_some());
    }
}
