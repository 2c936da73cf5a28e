//! `agents.create` and the `agentPresets` service.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::methods::Request;
use super::{Bridge, Held, Methods, misuse};
use crate::agent::{Agent, Presets, ScopeId, Spec};
use crate::base::Failure;
use crate::sandbox::workspace_at;
use crate::services::defaults::default_spec;
use crate::session::{Body, Folder, Log, new_id};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Create {
    /// The agent that the plugin acts for, if it acts for one.
    parent: Option<ScopeId>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    preset: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    max_tokens: Option<u64>,
    seed: Vec<(String, Value)>,
}

fn presets(bridge: &Bridge) -> Result<Arc<dyn Presets>, Failure> {
    bridge.host()?.scope.service().ok_or_else(|| misuse("these plugins have been replaced by a newer edit"))
}

/// An agent made on behalf of another is its child, with no more rights and under the same limit of depth.
async fn spec_for(bridge: &Bridge, given: &Create) -> Result<Spec, Failure> {
    let parent = given.parent.and_then(|parent| bridge.live_agent(parent));
    let mount =
        async |id: &str| presets(bridge)?.mount(id).await.map_err(|problems| misuse(problems.to_string()));
    Ok(match (parent, &given.preset) {
        (Some(parent), Some(id)) if *id != parent.preset.id => parent.child_spec()?.under(mount(id).await?),
        (Some(parent), _) => parent.child_spec()?,
        (None, id) => {
            let default =
                presets(bridge)?.list().into_iter().find(|listing| listing.is_default).unwrap_or_default();
            default_spec(mount(id.as_ref().unwrap_or(&default.id)).await?, None)
                .map_err(|problem| misuse(problem.to_string()))?
        }
    })
}

async fn create(Request { bridge, .. }: Request, given: Create) -> Result<(Held, ScopeId), Failure> {
    let mut spec = spec_for(&bridge, &given).await?;
    if let Some(provider) = &given.provider {
        spec.route.set_provider(provider);
    }
    spec.route.model = given.model.unwrap_or(spec.route.model);
    spec.route.max_tokens = given.max_tokens.or(spec.route.max_tokens);
    spec.cwd = workspace_at(&spec.cwd, given.cwd.as_deref());

    let (host, id) = (bridge.host()?, given.session_id.unwrap_or_else(new_id));
    let folder = Folder::named(&host.env.home, &id).map_err(|problem| misuse(problem.to_string()))?;
    let path = if spec.depth > 0 { spec.logs.join(format!("{id}.jsonl")) } else { folder.log() };
    if path.exists() || host.agents().iter().any(|agent| agent.id() == id) {
        return Err(misuse(format!("there is already a session \"{id}\"")));
    }
    if spec.depth == 0 {
        spec.logs = folder.children();
    }
    let session = spec.new_session(id, Log::new(path, None));
    for (kind, data) in given.seed {
        let body =
            Body::read(&kind, data).map_err(|error| misuse(format!("the seed's {kind} event: {error}")))?;
        session.append(body, None);
    }
    let agent = Agent::create(spec, session, |_| {}).await?;
    let shown = bridge.show_agent(&agent);
    Ok((bridge.hold(agent), shown))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("agents.create", create);
    methods.now("agentPresets.list", |bridge, ()| {
        let listings = presets(bridge)?.list().into_iter().map(|listing| {
            json!({
                "id": listing.id, "name": listing.name, "description": listing.description, "origin": listing.origin,
                "isDefault": listing.is_default, "broken": listing.broken.map(|problem| problem.cause),
            })
        });
        Ok(listings.collect::<Vec<_>>())
    });
    methods.now("agentPresets.home", |bridge, ()| {
        Ok(bridge.host()?.env.home.root().join(".agent-presets").to_string_lossy().into_owned())
    });
}
