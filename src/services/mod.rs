//! The contracts that features, plugins, workflows and front ends share. The rows in `features` mount them.

pub(crate) mod approvals;
pub(crate) mod broadcast;
pub(crate) mod commands;
pub(crate) mod cost;
pub(crate) mod defaults;
pub(crate) mod fs;
pub(crate) mod goals;
pub(crate) mod jobs;
pub(crate) mod lsp;
pub(crate) mod permission;
pub(crate) mod portable;
pub(crate) mod questions;
pub(crate) mod routes;
pub(crate) mod session_query;
pub(crate) mod session_thread;
pub(crate) mod shell;
pub(crate) mod skills;
pub(crate) mod spill;
pub(crate) mod storage;
pub(crate) mod structured;
pub(crate) mod subagents;
pub(crate) mod terminals;
pub(crate) mod untrusted;
pub(crate) mod web;

use std::sync::{Arc, OnceLock};

use crate::agent::{Host, Scope, Service, ToolError};
use crate::base::{Code, Http};

/// Finds a service at the time of a call, since a plugin may have replaced it since mounting.
pub(crate) fn need<S: Service + ?Sized>(scope: &Scope) -> Result<Arc<S>, ToolError> {
    scope
        .service()
        .ok_or_else(|| ToolError::new(Code::NoService, format!("no row provides the `{}` service", S::NAME)))
}

/// The host's HTTP clients, which follow its proxy variables.
pub(crate) fn http(host: &Host) -> Arc<Http> {
    let shared = host.scope.state::<OnceLock<Arc<Http>>>();
    shared.get_or_init(|| Arc::new(Http::new(|name| host.env.var(name)))).clone()
}

/// The name of a file that holds a project's instructions, such as `AGENTS.md`.
#[derive(Clone)]
pub(crate) struct InstructionFile(pub String);

/// Marks an agent that exists only so that its first request can be measured.
#[derive(Clone)]
pub(crate) struct InDryRun;
