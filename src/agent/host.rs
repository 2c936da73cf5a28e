//! State that agents share: the process-wide host, and a mounted preset.

use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use super::{Agent, Scope, ScopeId};
use crate::base::{Code, Environment, Failure};
use crate::llm::Provider;

pub(crate) struct Host {
    pub env: Arc<Environment>,
    pub scope: Scope,
    /// The agents that are alive, oldest first.
    pub(super) agents: Mutex<IndexMap<ScopeId, Weak<Agent>>>,
    tasks: TaskTracker,
    runtime: Handle,
}

impl Host {
    pub(crate) fn new(env: Arc<Environment>) -> Arc<Self> {
        let (scope, agents) = Default::default();
        Arc::new(Self { env, scope, agents, tasks: TaskTracker::new(), runtime: Handle::current() })
    }

    pub(crate) fn agents(&self) -> Vec<Arc<Agent>> {
        self.agents.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn runtime(&self) -> &Handle {
        &self.runtime
    }

    /// Spawns `task` from any thread, and tracks it so that shutdown can wait for it.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn_on(task, &self.runtime);
    }

    /// Resolves when no task is left, so that cancelled agents get to finish their logs.
    pub(crate) async fn wait_for_tasks(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.scope.clear();
    }
}

/// The rows of a preset, mounted once and shared by every agent that uses it.
pub(crate) struct Preset {
    pub id: String,
    pub scope: Scope,
    pub host: Arc<Host>,
}

impl Preset {
    pub(crate) fn new(id: &str, host: &Arc<Host>) -> Arc<Self> {
        Arc::new(Self { id: id.to_owned(), scope: host.scope.child(), host: host.clone() })
    }
}

impl Drop for Preset {
    fn drop(&mut self) {
        self.scope.clear();
    }
}

impl Scope {
    /// The models that its providers know by name, each as `PROVIDER/MODEL`. To keep pickers short, it leaves out
    /// the built-in providers that have neither settings nor a credential.
    pub(crate) fn models(&self) -> Vec<String> {
        let named = |provider: Arc<Provider>| {
            provider.adapter.models().into_iter().map(move |model| format!("{}/{}", provider.name, model.id))
        };
        self.all::<Arc<Provider>>()
            .into_iter()
            .filter(|provider| provider.is_set_up())
            .flat_map(named)
            .collect()
    }

    pub(crate) fn provider(&self, name: &str) -> Result<Arc<Provider>, Failure> {
        let providers = self.all::<Arc<Provider>>();
        // Any row or plugin that names a provider comes before the catalogue, whichever was mounted first.
        let named = providers.iter().filter(|provider| provider.name == name);
        named.max_by_key(|provider| !provider.is_implicit).cloned().ok_or_else(|| {
            let known: Vec<_> = providers.iter().map(|provider| provider.name.as_str()).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Failure::new(
                Code::NoAdapter,
                format!("there is no model provider `{name}`; those configured: {known}"),
            )
        })
    }
}
