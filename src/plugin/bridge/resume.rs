//! `agents.resume`. A resumed agent can do no more than it could before, nor more than the agent that it is resumed for.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::methods::Request;
use super::presets::preset_named;
use super::{Bridge, Held, Methods, misuse};
use crate::agent::{Agent, Restriction, ScopeId, Spec};
use crate::base::Failure;
use crate::base::blocking::off_thread;
use crate::sandbox::{self, ApprovalPolicy, Mode};
use crate::services::defaults::default_spec;
use crate::services::subagents::AgentOptions;
use crate::session::{Body, Folder, Session};

const INHERITED: &str = "agent/inherited";

/// The limits of a child that a plugin created. They are logged, since it may be resumed when its ancestors are gone.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Inherited {
    /// A seed may hold the event of another session.
    session_id: String,
    presets: Vec<String>,
    tool_filters: Vec<Arc<Restriction>>,
    max_sandbox_mode: Mode,
}

impl Inherited {
    pub(super) fn record(Spec { inheritance, permissions, .. }: &Spec, session: &Session) {
        let inherited = Self {
            session_id: session.header.id.clone(),
            presets: inheritance.presets.iter().map(|preset| preset.id.clone()).collect(),
            tool_filters: inheritance.restrictions.clone(),
            max_sandbox_mode: inheritance
                .max_sandbox_mode
                .map_or(permissions.sandbox, |mode| mode.min(permissions.sandbox)),
        };
        session.append(Body::other(INHERITED, json!(inherited)), None);
    }

    async fn restore(bridge: &Bridge, spec: &mut Spec, session: &Session) -> Result<(), Failure> {
        let id = &session.header.id;
        let inherited =
            session.latest_data(INHERITED).and_then(|data| serde_json::from_value::<Self>(data).ok());
        let inherited = inherited.filter(|inherited| inherited.session_id == *id).ok_or_else(|| {
            misuse(format!(
                "\"{id}\" is a subagent, which only its parent can continue; use subagents.followup()"
            ))
        })?;
        for preset in &inherited.presets {
            let preset = preset_named(bridge, preset).await?;
            spec.inheritance.presets.push(preset);
        }
        spec.inheritance.restrictions = inherited.tool_filters;
        spec.inheritance.max_sandbox_mode = Some(inherited.max_sandbox_mode);
        spec.permissions.approval = ApprovalPolicy::Never;
        Ok(())
    }
}

#[derive(Deserialize)]
struct Resume {
    id: String,
    /// The agent that the plugin acts for, if it acts for one.
    initiator: Option<ScopeId>,
    options: AgentOptions,
}

async fn resume(Request { bridge, .. }: Request, given: Resume) -> Result<(Held, ScopeId), Failure> {
    let (host, id) = (bridge.host()?, given.id);
    if bridge.agent_of(&id)?.is_some() {
        return Err(misuse(format!("the session \"{id}\" is open already; use agents.get()")));
    }
    let folder = Folder::named(&host.env.home, &id).map_err(misuse)?;
    let (home, wanted) = (host.env.home.clone(), id.clone());
    let open = move || {
        let log =
            Folder::find_log(&home, &wanted).ok_or_else(|| io::Error::other("there is no such session"))?;
        io::Result::Ok((Session::open(&log)?, log))
    };
    let (session, log) =
        off_thread(open).await.map_err(|error| misuse(format!("cannot resume \"{id}\": {error}")))?;
    // All the descendants of a session are logged in one folder.
    let logs = log.parent().filter(|_| log != folder.log()).map_or_else(|| folder.children(), Path::to_owned);

    let header = &session.header;
    let preset = preset_named(&bridge, &header.agent_preset).await?;
    let mut spec = default_spec(preset, None).map_err(misuse)?;
    spec.restore(&session);
    (spec.cwd, spec.logs) = (sandbox::resolve(&spec.cwd), logs);
    (spec.depth, spec.parent) = (header.delegation_depth, header.parent_session.clone());
    if spec.depth > 0 {
        Inherited::restore(&bridge, &mut spec, &session).await?;
    }
    let initiator = given.initiator.and_then(|initiator| bridge.live_agent(initiator));
    let parent = host.agents().into_iter().find(|agent| Some(agent.id()) == spec.parent.as_deref());
    for above in initiator.into_iter().chain(parent) {
        spec.bound_by(above.child_spec()?);
    }
    let agent = Agent::create(spec, session, |_| {}).await?;
    agent.set_route(given.options.over(agent.route()));
    let shown = bridge.show_agent(&agent);
    Ok((bridge.hold(agent), shown))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("agents.resume", resume);
}
