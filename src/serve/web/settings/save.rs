//! Tries edits on a harness of their own, and writes them only if they would hold and break nothing.

use std::sync::Arc;

use axum::Json;

use super::keys::{KeyUse, claims};
use crate::base::{Environment, Problem, Problems};
use crate::config::{Draft, Edit, Mask, Profile, Settings, SettingsFile};
use crate::features::providers::typed_url;
use crate::harness::{Defaults, Harness, compose};
use crate::llm::Provider;
use crate::serve::Hub;
use crate::serve::web::State;
use crate::serve::web::reply::{HttpError, Reply};
use crate::services::permission;

pub(in crate::serve::web) async fn save(site: State, Json(edits): Json<Vec<Edit>>) -> Reply<()> {
    let serving = site.hub.harness(&site.hub.env.cwd).await?;
    checked_draft(&site.hub, &serving, &edits).await?.write()?;
    site.conversations.mark_outdated();
    Ok(Json(()))
}

pub(super) async fn checked_draft(hub: &Hub, serving: &Harness, edits: &[Edit]) -> Result<Draft, HttpError> {
    let was_broken = hub.fault(&hub.env.cwd).is_some();
    let refusal = |problems: Problems| HttpError::from(Mask::new(&hub.env).text(&problems.to_string()));
    let (draft, trial) = mount_draft(hub, serving, edits).await.map_err(|mut problems| {
        if was_broken {
            problems
                .0
                .insert(0, Problem::new("no setting can take effect until the configuration loads again:"));
        }
        refusal(problems)
    })?;
    let (before, after) = (serving.defaults().await, trial.defaults().await);
    let verdict = Change { env: &hub.env, edits, before, after }.check();
    trial.shut_down().await;
    verdict.map(|()| draft).map_err(refusal)
}

async fn mount_draft(hub: &Hub, serving: &Harness, edits: &[Edit]) -> Result<(Draft, Harness), Problems> {
    let env = &hub.env;
    let draft = SettingsFile::of(&env.home).draft(edits)?;
    let composed = compose(env, Profile::load(&env.home, &hub.profile.name)?, &hub.patches)?;
    let trial = serving.try_settings(composed, &draft).await?;
    Ok((draft, trial))
}

/// The defaults of a new session without the edits, and with them.
struct Change<'a> {
    env: &'a Environment,
    edits: &'a [Edit],
    before: Defaults,
    after: Defaults,
}

impl Change<'_> {
    fn check(&self) -> Result<(), Problems> {
        self.check_addresses()?;
        self.check_keys()?;
        self.check_preset()?;
        self.check_model()?;
        self.check_permissions()?;
        let settings = self.after.scope.nearest::<Arc<Settings>>().unwrap_or_default();
        let written = self.edits.iter().filter(|edit| !edit.value.is_null());
        let unused = written.filter_map(|edit| settings.why_unused(edit.path.first()?)).next();
        unused.map_or(Ok(()), |reason| Err(Problem::new(reason).into()))
    }

    fn touches(&self, namespace: &str) -> bool {
        self.edits.iter().any(|edit| edit.path.first().is_none_or(|first| first == namespace))
    }

    /// The text that the edits give to `key` in `namespace`.
    fn wanted(&self, namespace: &str, key: &str) -> Option<&str> {
        self.edits.iter().rev().find_map(|Edit { path, value }| match &path[..] {
            [first, second] if first == namespace && second == key => value.as_str(),
            [first] if first == namespace => value[key].as_str(),
            _ => None,
        })
    }

    fn check_addresses(&self) -> Result<(), Problem> {
        let addresses = |defaults: &Defaults| -> Vec<_> {
            let named = defaults.scope.all::<Arc<Provider>>().into_iter().filter(|it| !it.is_implicit);
            named.filter_map(|it| Some(it.adapter.as_endpoint()?.base_url.clone())).collect()
        };
        let known = addresses(&self.before);
        for url in addresses(&self.after).iter().filter(|url| !known.contains(url)) {
            typed_url(url.as_str()).map_err(|error| Problem::new(error.to_string()))?;
        }
        Ok(())
    }

    /// A provider may begin to use a key that is already in use only for a server that the key already goes to.
    fn check_keys(&self) -> Result<(), Problem> {
        if !(self.touches("llm-pi-ai") || self.touches("llm-deepseek")) {
            return Ok(());
        }
        let known = KeyUse::all(&self.before.scope);
        for KeyUse { provider, variable, server } in KeyUse::all(&self.after.scope) {
            let is_known = known.iter().filter(|old| old.variable == variable).any(|old| {
                old.server == server || (old.provider.name == provider.name && !old.provider.is_implicit)
            });
            if !is_known && !provider.is_implicit && claims(&self.before.scope, &variable) > 0 {
                let (name, server) = (&provider.name, server.ascii_serialization());
                let cause = format!("`{name}` would send {variable}, the key of another server, to {server}");
                return Err(Problem::new(cause).fix("give it a key of its own, or another name"));
            }
        }
        Ok(())
    }

    fn check_preset(&self) -> Result<(), Problems> {
        let Defaults { preset_id, preset, .. } = &self.after;
        if self.wanted("agent-presets", "default").is_some_and(|wanted| wanted != preset_id) {
            let cause = format!("the default preset would stay `{preset_id}`");
            let fix = "remove `selectedDefault` from the row `agent-presets`, and enable that row";
            return Err(Problem::new(cause).fix(fix).into());
        }
        match preset {
            Err(problems) if self.before.preset.is_ok() || self.touches("agent-presets") => {
                Err(problems.clone())
            }
            _ => Ok(()),
        }
    }

    fn check_model(&self) -> Result<(), Problem> {
        let Defaults { route, route_fault: Some(fault), .. } = &self.after else { return Ok(()) };
        let problem =
            Problem::new(format!("new sessions could not use {}/{}: {fault}", route.provider, route.model));
        match (self.touches("agent-default-model"), &self.before.route_fault) {
            (true, _) => Err(problem),
            (false, None) => Err(problem.fix("choose another default model first")),
            (false, Some(_)) => Ok(()),
        }
    }

    fn check_permissions(&self) -> Result<(), Problem> {
        let Defaults { scope, permissions, .. } = &self.after;
        let name = Defaults::PERMISSION_VARIABLE;
        if let (Some(wanted), Some(value)) = (self.wanted("permission", "defaultPreset"), self.env.var(name))
            && permission::resolve(scope, Some(wanted)).ok().as_ref() != permissions.as_ref().ok()
        {
            let place =
                self.env.file_of_var(name).map_or("the environment".into(), |file| file.to_string_lossy());
            let cause = format!("{name}={value} in {place} comes before this setting");
            return Err(Problem::new(cause).fix("unset it, and start qdsh web again"));
        }
        match permissions {
            Err(problem) if self.before.permissions.is_ok() => Err(problem.clone()),
            _ => Ok(()),
        }
    }
}
