//! A mounted composition, from which agents start.

use std::sync::Arc;
use std::time::Duration;

use super::Composed;
use super::inputs::Inputs;
use super::mount::mount_all;
use super::presets::{Roster, StandardRows};
use crate::agent::{Agent, Host, Owned, Presets, Registration, Scope, Spec};
use crate::builtin::model::DefaultModel;
use crate::builtin::{Mount, permission};
use crate::config::{Environment, Problems, Serves, Settings};
use crate::llm::{Failure, Route};
use crate::plugin::Plugins;
use crate::sandbox::Mode;
use crate::session::{self, Log};
use crate::workflow::Launch;

/// How long cancelled agents get to finish their logs, and plugins to clean up.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// What a user may choose for a new agent, in place of the configured defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    /// An id, or the path of a folder.
    pub preset: Option<String>,
    pub permission: Option<String>,
    /// `MODEL` or `PROVIDER/MODEL`.
    pub model: Option<String>,
}

pub(crate) struct Harness {
    pub host: Arc<Host>,
    pub(super) presets: Arc<Roster>,
    /// The host offers the presets, and they hold the host, so this must be undone to free either.
    service: Option<Registration>,
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.service.take().into_iter().for_each(Registration::undo);
    }
}

impl Harness {
    pub(crate) async fn mount(env: Arc<Environment>, composed: &Composed) -> Result<Self, Problems> {
        let settings = Arc::new(Settings::read(&env)?);
        let host = Host::new(env);
        Inputs::of(&host).note_layers(composed);
        host.scope.add(settings);
        let patches = composed.layers.iter().filter(|layer| layer.role == "--patch");
        let patches = patches.filter_map(|layer| std::path::absolute(layer.file()?.path.as_ref()?).ok());
        host.scope.add(Launch { profile: composed.profile.name.clone(), patches: patches.collect() });
        let serving = |whom| composed.rows.iter().filter(move |row| row.serves == whom);
        let base = &composed.profile.dir;
        host.scope
            .add(StandardRows { rows: serving(Serves::Standard).cloned().collect(), base: base.clone() });
        let presets = Roster::new(&host);
        let service = Some(host.scope.provide::<dyn Presets>(presets.clone()));
        let harness = Self { host, presets, service };
        let at = Mount { scope: &harness.host.scope, host: &harness.host, in_preset: false };
        mount_all(&serving(Serves::EveryAgent).collect::<Vec<_>>(), &at, base).await?;
        Ok(harness)
    }

    /// Whether its plugins can still run.
    pub(super) fn is_alive(&self) -> bool {
        Plugins::running(&self.host).is_none_or(|plugins| plugins.is_alive())
    }

    /// Whether mounting again could give something else. A preset may have failed for want of any file.
    pub(super) fn is_stale(&self) -> bool {
        let inputs = Inputs::of(&self.host);
        inputs.note_modules(Plugins::running(&self.host).map(|plugins| plugins.loaded()).unwrap_or_default());
        !self.is_alive() || self.presets.outcomes().iter().any(Result::is_err) || inputs.have_changed()
    }

    /// What a new agent starts from. Its preset is mounted if this is the first use.
    pub(crate) async fn spec(&self, choices: &Choices) -> Result<Spec, Problems> {
        let (env, preset) = (&self.host.env, self.presets.choose(choices.preset.as_deref()).await?);
        self.host.scope.nearest::<Arc<Settings>>().unwrap_or_default().warn_of_untaken(&env.warnings);
        let permission = choices.permission.as_deref().or(env.var("DSH_PERMISSION_MODE"));
        let permissions = permission::resolve(&preset.scope, permission)?;
        let holds_keys =
            |file: &std::path::PathBuf| file.canonicalize().is_ok_and(|file| file.starts_with(&env.cwd));
        if permissions.sandbox == Mode::WorkspaceWrite && env.home.secrets().iter().any(holds_keys) {
            let home = env.home.root().display();
            env.warnings.warn(format_args!(
                "the workspace contains {home}, so commands can read the keys stored there"
            ));
        }
        Ok(Spec {
            route: route(&preset.scope, choices.model.as_deref()),
            preset,
            cwd: env.cwd.clone(),
            permissions,
            depth: 0,
            parent: None,
            logs: env.home.sessions(),
            heritage: Vec::new(),
        })
    }

    /// Waits for cancelled agents to finish their logs, and for plugins to undo their effects.
    pub(crate) async fn shut_down(&self) {
        let finished = async {
            self.host.quiet().await;
            if let Some(plugins) = Plugins::running(&self.host) {
                plugins.unload().await;
            }
        };
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, finished).await;
    }

    /// Starts a top-level agent with a new session.
    pub(crate) async fn start(&self, mut spec: Spec, prepare: impl FnOnce(&Scope)) -> Result<Owned, Failure> {
        let id = session::new_id();
        let folder = spec.logs.join(&id);
        spec.logs = folder.join("agents");
        let session = spec.new_session(id, Log::new(folder.join("session.jsonl"), None));
        Agent::create(spec, session, prepare).await
    }
}

/// Model names may hold slashes themselves, so a prefix is a provider only if there is one of that name.
fn route(scope: &Scope, choice: Option<&str>) -> Route {
    let mut route = scope.service::<DefaultModel>().unwrap_or_default().route();
    if let Some(choice) = choice {
        let named = choice.split_once('/').filter(|(provider, _)| scope.provider(provider).is_ok());
        if let Some((provider, _)) = named {
            route.set_provider(provider);
        }
        named.map_or(choice, |(_, model)| model).clone_into(&mut route.model);
    }
    route
}
