//! Rows that finish starting in the background, so that only what needs their tools waits for them.

use tokio_util::sync::{CancellationToken, DropGuard};

use super::Scope;

/// Whether later rows may. It is set where the front end has other things to do, such as showing stored sessions.
#[derive(Clone, Copy)]
pub(crate) struct StartsInBackground(pub bool);

#[derive(Clone)]
struct Starting {
    name: String,
    /// Used as a one-shot signal.
    done: CancellationToken,
}

impl Scope {
    /// `name` counts as starting until the guard is dropped.
    pub(crate) fn begin_starting(&self, name: &str) -> DropGuard {
        let done = CancellationToken::new();
        self.add(Starting { name: name.to_owned(), done: done.clone() });
        done.drop_guard()
    }

    pub(crate) fn starting(&self) -> Vec<String> {
        let unfinished = self.all::<Starting>().into_iter().filter(|row| !row.done.is_cancelled());
        unfinished.map(|row| row.name).collect()
    }

    /// Resolves when all that is starting now has started or failed.
    pub(crate) fn started(&self) -> impl Future<Output = ()> + Send + use<> {
        let rows = self.all::<Starting>();
        async move {
            for row in rows {
                row.done.cancelled().await;
            }
        }
    }
}
