//! A mounted composition, from which agents start.

use std::sync::Arc;

use super::Composed;
use super::mount::mount_all;
use crate::agent::{Agent, Host, Owned, Preset, Scope, Spec};
use crate::builtin::model::DefaultModel;
use crate::builtin::{Mount, permission};
use crate::config::{Environment, Problem, Problems, Serves, Settings};
use crate::llm::{Failure, Route};
use crate::sandbox::Mode;
use crate::session::{self, Log};

/// What a user may choose for a new agent, in place of the configured defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    pub permission: Option<String>,
    /// `MODEL` or `PROVIDER/MODEL`.
    pub model: Option<String>,
}

pub(crate) struct Harness {
    pub host: Arc<Host>,
    standard: Arc<Preset>,
}

impl Harness {
    pub(crate) async fn mount(env: Arc<Environment>, composed: &Composed) -> Result<Self, Problems> {
        let settings = Arc::new(Settings::read(&env)?);
        let host = Host::new(env);
        host.scope.add(settings.clone());
        let standard = Preset::new("standard", &host);
        for (serves, scope) in [(Serves::EveryAgent, &host.scope), (Serves::Standard, &standard.scope)] {
            let rows: Vec<_> = composed.rows.iter().filter(|row| row.serves == serves).collect();
            let at = Mount { scope, host: &host, in_preset: serves == Serves::Standard };
            mount_all(&rows, &at, &composed.profile.dir).await?;
        }
        settings.warn_of_untaken(&host.env.warnings);
        Ok(Self { host, standard })
    }

    pub(crate) fn spec(&self, choices: &Choices) -> Result<Spec, Problem> {
        let (env, preset) = (&self.host.env, self.standard.clone());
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
