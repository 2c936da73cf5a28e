//! Process-wide set-up: the runtime, limits, signals and diagnostics.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Error;
use crate::config::Environment;

/// A wide run holds a socket and a log for each child.
const WANTED_FILES: u64 = 10_240;

/// One thread serves hundreds of agents, which mostly wait. More would spend their time waking each other.
pub(super) fn run<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED_FILES) {
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(maximum.unwrap_or(u64::MAX).min(WANTED_FILES)), maximum },
        );
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A thread may be blocked on stdin, or on a file that nobody wants any more.
    runtime.shutdown_background();
    result
}

pub(super) fn interrupt() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, token) = (signal(kind)?, token.clone());
        tokio::spawn(async move {
            signal.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}

pub(super) fn start_tracing(env: &Environment) -> Result<(), Error> {
    if let Some(filter) = env.var("QDSH_LOG") {
        let targets: Targets = filter
            .parse()
            .map_err(|error| Error::usage(format!("QDSH_LOG: {error}; try QDSH_LOG=qdsh=debug")))?;
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(io::stderr))
            .with(targets)
            .init();
    }
    Ok(())
}
