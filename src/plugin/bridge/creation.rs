//! `agents.create`.

use std::path::PathBuf;

use serde::Deserialize;

use super::methods::Request;
use super::presets::{preset_named, presets};
use super::resume::Inherited;
use super::{Bridge, Held, Methods, misuse};
use crate::agent::{Agent, ScopeId, Spec};
use crate::base::Failure;
use crate::sandbox::workspace_at;
use crate::services::defaults::default_spec;
use crate::services::subagents::{AgentOptions, Seed};
use crate::session::{Folder, JsonlFile, Log, new_id};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Create {
    /// The agent that the plugin acts for, if it acts for one.
    parent: Option<ScopeId>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    preset: Option<String>,
    options: AgentOptions,
    seed: Seed,
}

/// An agent made on behalf of another is its child, with no more rights and under the same limit of depth.
async fn spec_for(bridge: &Bridge, given: &Create) -> Result<Spec, Failure> {
    let parent = given.parent.and_then(|parent| bridge.live_agent(parent));
    Ok(match (parent, &given.preset) {
        (Some(parent), Some(id)) if *id != parent.preset.id => {
            parent.child_spec()?.under(preset_named(bridge, id).await?)
        }
        (Some(parent), _) => parent.child_spec()?,
        (None, id) => {
            let default =
                presets(bridge)?.list().into_iter().find(|listing| listing.is_default).unwrap_or_default();
            default_spec(preset_named(bridge, id.as_ref().unwrap_or(&default.id)).await?, None)
                .map_err(misuse)?
        }
    })
}

async fn create(Request { bridge, .. }: Request, given: Create) -> Result<(Held, ScopeId), Failure> {
    let mut spec = spec_for(&bridge, &given).await?;
    spec.route = given.options.over(spec.route);
    spec.cwd = workspace_at(&spec.cwd, given.cwd.as_deref());

    let (host, id) = (bridge.host()?, given.session_id.unwrap_or_else(new_id));
    let folder = Folder::named(&host.env.home, &id).map_err(misuse)?;
    let path = if spec.depth > 0 { spec.logs.join(format!("{id}.jsonl")) } else { folder.log() };
    if JsonlFile::exists(&path) || bridge.agent_of(&id)?.is_some() {
        return Err(misuse(format!("there is already a session \"{id}\"")));
    }
    if spec.depth == 0 {
        spec.logs = folder.children();
    }
    let session = spec.new_session(id, Log::new(path, None));
    given.seed.write_to(&session)?;
    if spec.depth > 0 {
        Inherited::record(&spec, &session);
    }
    let agent = Agent::create(spec, session, |_| {}).await?;
    let shown = bridge.show_agent(&agent);
    Ok((bridge.hold(agent), shown))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("agents.create", create);
}
