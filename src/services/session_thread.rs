//! A plugin thread for the code that a model writes in one session. It is apart from the thread of the configured
//! plugins, so that code that never yields stops neither those nor other sessions.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

use crate::agent::{Agent, Scope};
use crate::base::Failure;

/// Dropping it unloads its plugins and ends the thread.
#[async_trait]
pub(crate) trait SessionThread: Send + Sync {
    /// If a start or a stop is cancelled or takes too long, the thread is ended, since its state is unknown.
    async fn ask(&self, request: Request<'_>) -> Result<Value, Failure>;

    /// Why the thread has ended, if it has. What its plugins registered is then removed.
    fn failure(&self) -> Option<Failure>;
}

/// `js/dsh/dynamic/runner.js` answers these.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Request<'a> {
    /// Parses the code and runs none of it.
    Check {
        code: &'a str,
    },
    Start {
        plugin: &'a str,
        package: &'a str,
        code: &'a str,
    },
    Stop {
        plugin: &'a str,
    },
    Status {
        plugin: &'a str,
    },
    Providers,
    Query {
        provider: &'a str,
        method: &'a str,
        input: Value,
    },
}

/// Starts a thread for an agent, whose plugins register in the given scope. Stored in the host's scope.
#[derive(Clone, Copy)]
pub(crate) struct StartThread(pub fn(&Arc<Agent>, &Scope) -> Arc<dyn SessionThread>);
