//! The user's commands that are under way. They are not turns, but they show as work and stop in the same way.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::base::{Code, Failure};

#[derive(Default)]
pub(super) struct RunningCommands(Mutex<Vec<Arc<Running>>>);

struct Running {
    line: String,
    stop: CancellationToken,
}

impl RunningCommands {
    pub(super) async fn track<T>(&self, line: &str, work: impl Future<Output = T>) -> Result<T, Failure> {
        let running = Arc::new(Running { line: line.trim().to_owned(), stop: CancellationToken::new() });
        self.0.lock().push(running.clone());
        scopeguard::defer! { self.0.lock().retain(|other| !Arc::ptr_eq(other, &running)) }
        running.stop.run_until_cancelled(work).await.ok_or_else(|| Failure::new(Code::Aborted, "Stopped."))
    }

    pub(super) fn lines(&self) -> Vec<String> {
        self.0.lock().iter().map(|running| running.line.clone()).collect()
    }

    pub(super) fn stop(&self) {
        self.0.lock().iter().for_each(|running| running.stop.cancel());
    }
}
