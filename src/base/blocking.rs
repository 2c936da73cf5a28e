//! Blocking work runs on other threads, since all agents share one.

use std::num::NonZeroUsize;
use std::sync::{OnceLock, mpsc};

type Task = Box<dyn FnOnce() + Send>;

/// The queue of the thread that runs deferred tasks. The thread starts with the first task.
static DEFERRED: OnceLock<mpsc::Sender<Task>> = OnceLock::new();

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and drops this task next.
        Err(_) => std::future::pending().await,
    }
}

/// Maps `items` in order, with a share of them on each core, and blocks until that is done.
pub(crate) fn map_on_cores<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(cores).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().map(&map).collect::<Vec<_>>())).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// Queues work that nobody waits for, but that must be done before the process exits. It needs no runtime, so a
/// destructor can call it during shutdown.
pub(crate) fn defer(task: impl FnOnce() + Send + 'static) {
    let queue = DEFERRED.get_or_init(|| {
        let (queue, tasks) = mpsc::channel::<Task>();
        // If the thread cannot start, the channel closes and each caller runs its own task.
        let _ = std::thread::Builder::new().spawn(move || tasks.into_iter().for_each(|task| task()));
        queue
    });
    if let Err(mpsc::SendError(task)) = queue.send(Box::new(task)) {
        task();
    }
}

/// Blocks until every task that has been deferred so far is done.
pub(crate) fn finish_deferred() {
    if DEFERRED.get().is_some() {
        let (done, finished) = mpsc::channel::<()>();
        defer(move || drop(done));
        let _closed = finished.recv();
    }
}
