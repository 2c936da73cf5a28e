//! The plugin thread: one QuickJS runtime for `!!js` expressions and JavaScript plugins.
//! It starts only when one of them needs it, and only plain data crosses to it.

mod bridge;
mod check;
mod embedded;
mod loader;
mod node;
mod port;
mod program;
mod rows;
mod runtime;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bridge::Bridge;
pub(crate) use bridge::{AppStart, start_session_thread};
pub(crate) use check::check_module;
#[cfg(any(test, fuzzing))]
pub(crate) use node::fuzz;
use port::{Export, Inbound, Port};
pub(crate) use program::{run_in_node, run_program};
pub(crate) use rows::{Audited, Fault, Gap, PluginRow, ProfileRows, Wait};

use crate::agent::Host;

const UNLOAD: Export = Export("dsh/scopes.js", "releaseAll");

/// A handle to a host's plugin thread.
#[derive(Clone)]
pub(crate) struct Plugins {
    bridge: Arc<Bridge>,
    loaded: loader::Loaded,
}

/// Ends the thread when its host's scope is cleared.
#[derive(Default)]
struct Thread(OnceLock<Plugins>);

impl Drop for Thread {
    fn drop(&mut self) {
        self.0.get().into_iter().for_each(|plugins| plugins.bridge.port.send(Inbound::Close));
    }
}

impl Plugins {
    /// Starts the thread if this is its first use.
    pub(crate) fn of(host: &Arc<Host>) -> Self {
        host.scope.state::<Thread>().0.get_or_init(|| Self::start(host, "all plugins")).clone()
    }

    pub(crate) fn running(host: &Host) -> Option<Self> {
        host.scope.nearest::<Arc<Thread>>()?.0.get().cloned()
    }

    /// `described` says in messages which plugins the thread runs.
    fn start(host: &Arc<Host>, described: &'static str) -> Self {
        let (port, queue) = Port::new();
        let plugins = Self { bridge: Bridge::new(port.clone(), host), loaded: loader::Loaded::default() };
        // Values held for JavaScript refer back to the bridge. Drop them when the thread ends, to break the cycle.
        let bridge = scopeguard::guard(plugins.bridge.clone(), |bridge| bridge.drop_held());
        let setup = runtime::Setup {
            port: port.clone(),
            queue,
            env: host.env.clone(),
            loaded: plugins.loaded.clone(),
            extend: Box::new(move |native, shared| bridge::install(native, shared, &bridge)),
            is_program: false,
            plugins: described,
        };
        if let Err(error) = runtime::spawn(setup) {
            port.stop(format!("cannot start the plugin thread: {error}"));
        }
        plugins
    }

    /// Every module that was read from disk.
    pub(crate) fn loaded(&self) -> Vec<PathBuf> {
        self.loaded.lock().iter().cloned().collect()
    }

    /// False once the thread has been stopped, for example for exceeding a limit.
    pub(crate) fn is_alive(&self) -> bool {
        self.bridge.port.check_alive().is_ok()
    }

    /// Undoes the effects of every plugin, and waits for their disposers.
    pub(crate) async fn unload(&self) {
        if self.bridge.has_scopes() {
            // A dead thread has nothing left to undo.
            let _ = self.bridge.port.call_json(UNLOAD, &()).await;
        }
    }
}
