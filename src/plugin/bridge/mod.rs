//! dsh's services, events and objects, for JavaScript. Each file here has its counterpart in `js/dsh`.
//!
//! JavaScript calls a [method](methods) by name, and Rust calls back through a [`Callback`]. Scopes, agents and
//! tool calls are passed as numeric [handles](handles).

mod agents;
mod approval;
mod attachments;
mod broadcast;
mod callback;
mod chunks;
mod command_line;
mod commands;
mod compaction;
mod creation;
mod credentials;
mod goals;
mod handles;
mod hooks;
mod jobs;
mod liveness;
mod llm;
mod loader;
mod lsp;
mod meter;
mod methods;
mod notices;
mod paths;
mod permissions;
mod plan;
mod presets;
mod prompt;
mod providers;
mod questions;
mod results;
mod resume;
mod routes;
mod schemas;
mod session_query;
mod session_thread;
mod sessions;
mod settings;
mod skills;
mod storage;
mod stored_sessions;
mod subagents;
mod system;
mod terminals;
mod toolbox;
mod tools;
mod views;
mod waterfalls;
mod web;
mod workspaces;

use std::sync::{Arc, Once, Weak};

use callback::{Callback, Function};
pub(crate) use command_line::AppStart;
use handles::{Handles, Held};
use methods::Methods;
pub(super) use methods::install;
use schemas::Schemas;
pub(crate) use session_thread::start_session_thread;

use super::port::Port;
use crate::agent::Host;
use crate::base::{Code, Failure};

pub(super) struct Bridge {
    pub port: Port,
    host: Weak<Host>,
    handles: Handles,
    schemas: Schemas,
    fails_closed: Once,
}

impl Bridge {
    pub(super) fn new(port: Port, host: &Arc<Host>) -> Arc<Self> {
        let (handles, schemas) = Default::default();
        Arc::new(Self { port, host: Arc::downgrade(host), handles, schemas, fails_closed: Once::new() })
    }

    fn host(&self) -> Result<Arc<Host>, Failure> {
        self.host.upgrade().ok_or_else(|| misuse("the harness has shut down"))
    }
}

fn all_methods() -> Methods {
    let mut methods = Methods::default();
    let services = [
        agents::define,
        approval::define,
        attachments::define,
        broadcast::define,
        chunks::define,
        command_line::define,
        commands::define,
        compaction::define,
        creation::define,
        credentials::define,
        goals::define,
        handles::define,
        hooks::define,
        jobs::define,
        llm::define,
        loader::define,
        lsp::define,
        meter::define,
        notices::define,
        permissions::define,
        plan::define,
        presets::define,
        prompt::define,
        providers::define,
        questions::define,
        resume::define,
        routes::define,
        schemas::define,
        session_query::define,
        session_thread::define,
        sessions::define,
        settings::define,
        skills::define,
        storage::define,
        stored_sessions::define,
        subagents::define,
        terminals::define,
        toolbox::define,
        system::define,
        tools::define,
        web::define,
        workspaces::define,
    ];
    services.iter().for_each(|define| define(&mut methods));
    methods
}

/// The error for an invalid request from a plugin.
fn misuse(cause: impl ToString) -> Failure {
    Failure::new(Code::PluginError, cause.to_string())
}
