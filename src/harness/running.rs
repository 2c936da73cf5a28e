//! A mounted composition, from which agents start.

use std::sync::Arc;
use std::time::Duration;

use super::Composed;
use super::inputs::InputFiles;
use super::layers::Layer;
use super::mount::mount_all;
use super::mounted_presets::MountedPresets;
use super::presets::{Catalog, StandardRows};
use crate::agent::{Agent, Host, OwnedAgent, Presets, Registration, Scope, Spec, StartsInBackground};
use crate::base::blocking::off_thread;
use crate::base::{Environment, Failure, Problem, Problems};
use crate::config::{AppliesTo, PresetPatch, Settings};
use crate::features::{Mount, providers};
use crate::llm::Route;
use crate::plugin::{Plugins, start_session_thread};
use crate::sandbox::resolve;
use crate::services::defaults::default_spec;
use crate::services::routes::WebServer;
use crate::services::session_thread::StartThread;
use crate::session::{Folder, Header, Log, Session};
use crate::workflow::Launch;

/// How long cancelled agents get to finish their logs, and plugins to clean up.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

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
    pub(super) presets: Arc<MountedPresets>,
    pub(super) layers: Vec<Layer>,
    /// The host and `presets` refer to each other. Undoing this registration on drop breaks the `Arc` cycle.
    service: Option<Registration>,
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.service.take().into_iter().for_each(Registration::undo);
    }
}

impl Harness {
    pub(crate) async fn mount(env: Arc<Environment>, composed: &Composed) -> Result<Self, Problems> {
        Self::mount_with(env, composed, |_| {}).await
    }

    /// `prepare` adds to the host's scope before any row does.
    async fn mount_with(
        env: Arc<Environment>,
        composed: &Composed,
        prepare: impl FnOnce(&Scope),
    ) -> Result<Self, Problems> {
        let (harness, mounted) = Self::mount_what_can(env, composed, prepare).await?;
        mounted?;
        for PresetPatch { preset, entry, .. } in &composed.preset_patches {
            if let Err(problem) = Catalog::of(&harness.host).choose(preset, &harness.host.env.cwd) {
                harness.host.env.warnings.warn(problem.at(&entry.at));
            }
        }
        Ok(harness)
    }

    /// Mounts the harness that is to follow `earlier` in a server. It fails if a preset that was in use no longer mounts.
    pub(super) async fn mount_after(
        earlier: Option<&Self>,
        env: Arc<Environment>,
        composed: &Composed,
        web_server: Option<WebServer>,
    ) -> Result<Self, Problems> {
        let prepare = |scope: &Scope| {
            scope.add(StartsInBackground(true));
            if let Some(server) = web_server {
                scope.add(server);
            }
        };
        let harness = Self::mount_with(env, composed, prepare).await?;
        if let Some(earlier) = earlier
            && let Err(problems) = harness.presets.mount_presets_of(&earlier.presets).await
        {
            harness.shut_down().await;
            return Err(problems);
        }
        Ok(harness)
    }

    /// Gives the harness even if rows failed. It is then only fit to be examined, since a guard may be missing.
    pub(super) async fn mount_what_can(
        env: Arc<Environment>,
        composed: &Composed,
        prepare: impl FnOnce(&Scope),
    ) -> Result<(Self, Result<(), Problems>), Problems> {
        let env = env.with_warnings(env.warnings.recording());
        composed.warnings.iter().for_each(|warning| env.warnings.warn(warning));
        let draft = composed.draft_settings.as_ref();
        let settings = Arc::new(draft.map_or_else(|| Settings::read(&env), Settings::parse)?);
        let host = Host::new(env);
        prepare(&host.scope);
        InputFiles::of(&host).note_layers(composed);
        host.scope.add(settings);
        host.scope.add(StartThread(start_session_thread));
        host.scope.offer("cmdlineArgs");
        host.scope.add(composed.profile_rows());
        for preset_patch in &composed.preset_patches {
            host.scope.add(preset_patch.clone());
        }
        let patches = composed.layers.iter().filter(|layer| layer.role == "--patch");
        let patches = patches.filter_map(|layer| std::path::absolute(layer.file()?.path.as_ref()?).ok());
        host.scope.add(Launch { profile: composed.profile.name.clone(), patches: patches.collect() });
        let serving = |whom| composed.rows.iter().filter(move |row| row.applies_to == whom);
        let base = &composed.profile.dir;
        host.scope
            .add(StandardRows { rows: serving(AppliesTo::Standard).cloned().collect(), base: base.clone() });
        let presets = MountedPresets::new(&host);
        let service = Some(host.scope.provide::<dyn Presets>(presets.clone()));
        let harness = Self { host, presets, layers: composed.layers.clone(), service };
        let at = Mount { scope: &harness.host.scope, host: &harness.host, in_preset: false };
        let mounted = mount_all(&serving(AppliesTo::EveryAgent).collect::<Vec<_>>(), &at, base, None).await;
        Ok((harness, mounted))
    }

    /// Whether its plugins can still run.
    pub(super) fn is_alive(&self) -> bool {
        Plugins::running(&self.host).is_none_or(|plugins| plugins.is_alive())
    }

    /// Whether mounting again could give a different result. A failed preset always counts, since any new file
    /// might fix it.
    pub(super) fn is_stale(&self) -> bool {
        let inputs = InputFiles::of(&self.host);
        if let Some(edit) = self.host.scope.nearest::<Arc<Settings>>().unwrap_or_default().take_live_edit()
            && let Some(path) = Settings::path(&self.host.env.home)
        {
            inputs.accept(&path, &edit);
        }
        inputs.note_modules(Plugins::running(&self.host).map(|plugins| plugins.loaded()).unwrap_or_default());
        !self.is_alive() || self.presets.outcomes().iter().any(Result::is_err) || inputs.have_changed()
    }

    /// What a new agent starts from. Its preset is mounted if this is the first use.
    pub(crate) async fn spec(&self, choices: &Choices) -> Result<Spec, Problems> {
        let (env, preset) = (&self.host.env, self.presets.choose(choices.preset.as_deref()).await?);
        self.host.scope.nearest::<Arc<Settings>>().unwrap_or_default().warn_of_unused(&env.warnings);
        let mut spec = default_spec(preset, choices.permission.as_deref())?;
        spec.route = route(&spec.preset.scope, spec.route, choices.model.as_deref());
        let Route { provider, model, .. } = &spec.route;
        if choices.model.as_ref() == Some(model)
            && model.contains('/')
            && spec.preset.scope.models().contains(model)
        {
            let named = model.split('/').next().unwrap_or_default();
            env.warnings.warn(format_args!(
                "`{model}` goes to `{provider}`; for the built-in provider, add `{named}: {{}}` to llm-pi-ai.providers"
            ));
        }
        Ok(spec)
    }

    /// Waits for cancelled agents to finish their logs, and for plugins to undo their effects.
    pub(crate) async fn shut_down(&self) {
        let finished = async {
            self.host.wait_for_tasks().await;
            if let Some(plugins) = Plugins::running(&self.host) {
                plugins.unload().await;
            }
        };
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, finished).await;
    }

    /// Starts a top-level agent with a new session.
    pub(crate) async fn start(
        &self,
        spec: Spec,
        prepare: impl FnOnce(&Scope),
    ) -> Result<OwnedAgent, Failure> {
        Self::start_in(&Folder::fresh(&self.host.env.home), spec, prepare).await
    }

    pub(crate) async fn start_in(
        folder: &Folder,
        mut spec: Spec,
        prepare: impl FnOnce(&Scope),
    ) -> Result<OwnedAgent, Failure> {
        spec.logs = folder.children();
        let session = spec.new_session(folder.id.clone(), Log::new(folder.log(), None));
        Agent::create(spec, session, prepare).await
    }

    /// Resumes a stored session. Its workspace and preset are fixed; `choices` may override its model and permissions.
    pub(crate) async fn resume(
        &self,
        folder: &Folder,
        choices: &Choices,
        prepare: impl FnOnce(&Scope),
    ) -> Result<OwnedAgent, Problems> {
        let (id, log) = (&folder.id, folder.log());
        let session = off_thread(move || Session::open(&log)).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::WouldBlock => Problem::new(format!("the session `{id}` is in use"))
                .fix(format!("wait for the other process, or go on in a copy: qdsh session fork {id}")),
            _ => Problem::new(error.to_string()),
        })?;
        let Header { agent_preset, cwd, .. } = &session.header;
        if !cwd.is_dir() {
            let cwd = cwd.display();
            return Err(Problem::new(format!("the workspace of the session `{id}`, {cwd}, is gone")).into());
        }
        let preset = choices.preset.clone().or(Some(agent_preset.clone()));
        let mut spec = self.spec(&Choices { preset, ..choices.clone() }).await?;
        if spec.preset.id != *agent_preset {
            let cause = format!(
                "the session `{id}` has the preset `{agent_preset}`, and its history needs those tools"
            );
            return Err(Problem::new(cause).fix("leave --preset out, or start a new session").into());
        }
        let chosen = spec.permissions;
        spec.restore(&session);
        // The workspace may have been moved and replaced by a symlink.
        spec.cwd = resolve(&spec.cwd);
        spec.logs = folder.children();
        let agent =
            Agent::create(spec, session, prepare).await.map_err(|failure| Problem::new(failure.message))?;
        if choices.permission.is_some() {
            agent.set_permissions(chosen);
        }
        agent.set_route(route(&agent.scope, agent.route(), choices.model.as_deref()));
        Ok(agent)
    }
}

/// What a picker offers to someone on `current`: the listed models, less those whose names would lead elsewhere.
pub(crate) fn model_choices(scope: &Scope, current: &Route) -> Vec<String> {
    let mut names = scope.models();
    names.retain(|name| route(scope, current.clone(), Some(name)).model != *name);
    names
}

/// Model names may hold slashes themselves, so a prefix is a provider only if there is one of that name.
pub(crate) fn route(scope: &Scope, mut route: Route, choice: Option<&str>) -> Route {
    if let Some(choice) = choice {
        let named = choice.split_once('/').filter(|(prefix, _)| {
            scope
                .provider(prefix)
                .is_ok_and(|named| !providers::stays_with_gateway(scope, &route, &named, choice))
        });
        if let Some((provider, _)) = named {
            route.set_provider(provider);
        }
        named.map_or(choice, |(_, model)| model).clone_into(&mut route.model);
    }
    route
}
