//! The plugins of one session: their versions, and which of them run.

use std::sync::{Arc, OnceLock, Weak};

use async_trait::async_trait;
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::Value;

use crate::agent::{Agent, Call, Guard, Overlay, Scope, ToolError};
use crate::base::{Code, Failure};
use crate::services::session_thread::{Request, SessionThread, StartThread};

pub(super) struct Registry {
    overlay: Overlay,
    pub state: Mutex<State>,
    /// Held for a start or a stop.
    changing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub plugins: IndexMap<String, Plugin>,
    /// How many of each there have been, for their ids.
    pub plugin_count: u32,
    pub package_count: u32,
    run_count: u32,
    is_guarded: bool,
}

#[derive(Clone, Default)]
pub(super) struct Plugin {
    pub packages: IndexMap<String, Arc<Package>>,
    /// The package that started last.
    pub current: Option<String>,
    /// The package that failed to start since, and why.
    pub failed: Option<(String, String)>,
    pub run: Option<Run>,
}

/// One version of a plugin. It never changes, so what the user approves is what runs.
pub(super) struct Package {
    pub name: String,
    pub purpose: String,
    pub host: String,
    pub client: Option<String>,
}

/// The runs of a session share a thread, which ends with the last of them.
#[derive(Clone)]
pub(super) struct Run {
    pub id: String,
    pub package: String,
    pub thread: Arc<dyn SessionThread>,
}

impl State {
    pub(super) fn plugin(&mut self, id: &str) -> Result<&mut Plugin, ToolError> {
        self.plugins.get_mut(id).ok_or_else(|| {
            ToolError::invalid(format!(
                "this session has no plugin \"{id}\"; plugins do not outlive a restart, and cordis_inspect_self lists those that exist"
            ))
        })
    }
}

impl Plugin {
    pub(super) fn package(&self, id: &str) -> Result<Arc<Package>, ToolError> {
        self.packages.get(id).cloned().ok_or_else(|| {
            let known = self.packages.keys().cloned().collect::<Vec<_>>().join(", ");
            ToolError::invalid(format!("the plugin has no package \"{id}\"; it has: {known}"))
        })
    }

    /// Why its thread ended while it ran.
    pub(super) fn crash(&self) -> Option<String> {
        Some(self.run.as_ref()?.thread.failure()?.message)
    }

    pub(super) fn state(&self) -> &'static str {
        match self {
            _ if self.failed.is_some() || self.crash().is_some() => "failed",
            Self { run: Some(_), .. } => "running",
            Self { current: Some(_), .. } => "stopped",
            _ => "defined",
        }
    }
}

impl Registry {
    /// A child has none: it cannot ask for approval, and must not be able to remove a guard that binds it.
    pub(super) fn of(agent: &Agent) -> Result<Arc<Self>, ToolError> {
        if agent.is_child() {
            return Err(ToolError::new(
                Code::Denied,
                "only the session's main agent can use the cordis tools",
            ));
        }
        let create = || {
            let (state, changing) = Default::default();
            let registry = Arc::new(Self { overlay: Overlay::new(agent), state, changing });
            let ending = registry.clone();
            agent.scope.on_clear(move || {
                // The thread is told to unload first, so that it waits for the plugins' disposers.
                drop(std::mem::take(&mut ending.state.lock().plugins));
                ending.overlay.clear();
            });
            registry
        };
        Ok(agent.scope.state::<OnceLock<Arc<Self>>>().get_or_init(create).clone())
    }

    pub(super) fn plugin(&self, id: &str) -> Result<Plugin, ToolError> {
        self.state.lock().plugin(id).cloned()
    }

    /// The thread of the running plugins, or else a new one.
    pub(super) fn thread(self: &Arc<Self>, agent: &Arc<Agent>) -> Result<Arc<dyn SessionThread>, ToolError> {
        let (scope, mut state) = (self.overlay.enter(agent), self.state.lock());
        if !std::mem::replace(&mut state.is_guarded, true) {
            scope.add::<Arc<dyn Guard>>(Arc::new(NoCrash(Arc::downgrade(self))));
        }
        let mut runs = state.plugins.values().filter_map(|plugin| plugin.run.as_ref());
        if let Some(run) = runs.find(|run| run.thread.failure().is_none()) {
            return Ok(run.thread.clone());
        }
        let start = scope.nearest::<StartThread>();
        let StartThread(start) =
            start.ok_or_else(|| ToolError::new(Code::NoService, "plugins cannot run here"))?;
        Ok(start(agent, scope))
    }

    /// Replaces the plugin's run, if it has one. Gives the new run's id and its status.
    pub(super) async fn start(
        self: &Arc<Self>,
        call: &Call,
        plugin: &str,
        package: &str,
    ) -> Result<(String, Value), ToolError> {
        let _changing = self.changing.lock().await;
        let source = self.plugin(plugin)?.package(package)?;
        self.end_run(plugin, &call.scope).await?;
        let thread = self.thread(&call.agent)?;
        let started = thread.ask(Request::Start { plugin, package, code: &source.host }).await;
        let mut state = self.state.lock();
        state.run_count += 1;
        let id = format!("run-{}", state.run_count);
        let known = state.plugin(plugin)?;
        known.failed = started.as_ref().err().map(|failure| (package.to_owned(), failure.message.clone()));
        let status = started.map_err(|failure| {
            ToolError::new(Code::PluginError, format!("{plugin}/{package} did not start: {failure}"))
        })?;
        known.current = Some(package.to_owned());
        known.run = Some(Run { id: id.clone(), package: package.to_owned(), thread });
        Ok((id, status))
    }

    /// Whether it was running. `holder` keeps the thread, since the call that stops a plugin may still be passing
    /// through that plugin's listeners.
    pub(super) async fn stop(&self, plugin: &str, holder: &Scope) -> Result<bool, ToolError> {
        let _changing = self.changing.lock().await;
        self.end_run(plugin, holder).await
    }

    async fn end_run(&self, plugin: &str, holder: &Scope) -> Result<bool, ToolError> {
        let run = self.state.lock().plugin(plugin)?.run.take();
        let Some(Run { thread, .. }) = run else { return Ok(false) };
        holder.add(thread.clone());
        // It fails only if the thread has ended, which has removed the plugin too.
        Ok(thread.ask(Request::Stop { plugin }).await.is_ok())
    }
}

pub(crate) fn has_running_plugin(agent: &Agent) -> bool {
    let registry =
        agent.scope.own::<Arc<OnceLock<Arc<Registry>>>>().pop().and_then(|made| made.get().cloned());
    registry.is_some_and(|registry| registry.state.lock().plugins.values().any(|plugin| plugin.run.is_some()))
}

/// Fails closed. A plugin whose thread has ended may have been a guard, so no work goes on until it is dealt with.
struct NoCrash(Weak<Registry>);

#[async_trait]
impl Guard for NoCrash {
    async fn deny_reason(&self, call: &Arc<Call>) -> Result<Option<String>, Failure> {
        let crashed = self.0.upgrade().and_then(|registry| {
            let state = registry.state.lock();
            state.plugins.iter().find_map(|(id, plugin)| Some((id.clone(), plugin.crash()?)))
        });
        let Some((id, cause)) = crashed else { return Ok(None) };
        call.agent.host().env.warnings.warn(format_args!("{id} no longer runs: {cause}"));
        // `run_code` only forwards calls, and in code mode it is the way to `cordis_stop`.
        let forwards = call.agent.scope.tools().get(&call.name).is_some_and(|tool| !tool.is_restrictable());
        Ok((!forwards && !call.name.starts_with("cordis_")).then(|| {
            format!(
                "the plugin {id} no longer runs ({cause}); other tools are denied until the main agent calls cordis_stop or cordis_run for it"
            )
        }))
    }
}
