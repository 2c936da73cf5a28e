//! Process-wide set-up: the runtime, limits, signals and diagnostics.

use std::io;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::stderr::Stderr;
use super::{Error, Exit};
use crate::base::Environment;
use crate::sandbox;

/// How long the main thread may fail to respond after a signal.
const STUCK_AFTER: Duration = Duration::from_secs(3);

/// Runs `work` on a single-threaded runtime. Agents mostly wait, so more threads would only add wake-up overhead.
pub(super) fn run<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = sandbox::new_runtime()?;
    let result = runtime.block_on(work);
    // A thread may be blocked on stdin, or on a file that nobody wants any more.
    runtime.shutdown_background();
    crate::base::blocking::finish_deferred();
    result
}

/// Signals have a thread of their own, so that they end even a process that is stuck reading a file.
pub(super) fn interrupt() -> io::Result<CancellationToken> {
    let mut signals = sandbox::Interrupts::listen()?;
    let (token, main) = (CancellationToken::new(), Handle::current());
    let interrupt = token.clone();
    let runtime = Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || {
        runtime.block_on(async {
            signals.next().await;
            token.cancel();
            while let Ok(answer) = timeout(STUCK_AFTER, main.spawn(async {})).await {
                sleep(STUCK_AFTER).await;
                // The runtime has ended, so the process is only waiting for the reader of stderr.
                if answer.is_err() {
                    break;
                }
            }
            // Print nothing, since stderr may be what is stuck. Launcher and worker processes exit by themselves.
            std::process::exit(Exit::Interrupted as i32)
        })
    });
    Ok(interrupt)
}

pub(super) fn start_tracing(env: &Environment) -> Result<(), Error> {
    if let Some(filter) = env.var("QDSH_LOG") {
        let targets: Targets = filter
            .parse()
            .map_err(|error| Error::usage(format!("QDSH_LOG: {error}; try QDSH_LOG=qdsh=debug")))?;
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(|| Stderr))
            .with(targets)
            .init();
    }
    Ok(())
}
