//! The `goals` service.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bridge, Methods};
use crate::agent::{Agent, ScopeId};
use crate::base::{Code, Failure};
use crate::services::goals::{Blocker, CHANGE_EVENT, Change, Goals};
use crate::services::need;

fn view(agent: &Agent) -> Option<Value> {
    let progress = Goals::current(agent)?;
    let mut view = json!(progress.goal);
    view["roundsStarted"] = progress.rounds_started.into();
    view["createdAt"] = progress.created_at.into();
    view["updatedAt"] = agent.session.latest_data(CHANGE_EVENT)?["updatedAt"].take();
    view["activation"] = if progress.armed { "armed" } else { "disarmed" }.into();
    Some(view)
}

/// The goal as the caller last saw it.
#[derive(Deserialize)]
struct Seen {
    id: String,
    revision: u32,
}

#[derive(Deserialize)]
#[serde(tag = "operation", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Operation {
    Create { objective: String, max_goal_rounds: Option<u32> },
    Edit { objective: Option<String>, max_goal_rounds: Option<u32> },
    Block { reason: Blocker },
    Pause,
    Resume,
    Complete,
    Clear,
    Disarm,
}

fn apply(
    bridge: &Arc<Bridge>,
    (agent, seen, operation): (ScopeId, Option<Seen>, Operation),
) -> Result<Option<Value>, Failure> {
    let agent = bridge.agent(agent)?;
    if let Some(Seen { id, revision }) = seen {
        let goal = Goals::require(&agent)?.goal;
        if (&id, revision) != (&goal.id, goal.revision) {
            let message = format!("the goal is now {} at revision {}", goal.id, goal.revision);
            return Err(Failure::new(Code::GoalStaleRevision, message));
        }
    }
    let change = |change| Goals::change(&agent, change).map(drop);
    match operation {
        Operation::Create { objective, max_goal_rounds } => {
            need::<Goals>(&agent.scope)?.create(&agent, &objective, max_goal_rounds)?;
        }
        Operation::Edit { objective, max_goal_rounds } => {
            change(Change::Edit { objective, max_rounds: max_goal_rounds })?
        }
        Operation::Block { reason } => change(Change::Block(reason))?,
        Operation::Pause => change(Change::Pause)?,
        Operation::Resume => change(Change::Resume)?,
        Operation::Complete => change(Change::Complete)?,
        Operation::Clear => Goals::clear(&agent)?,
        Operation::Disarm => Goals::disarm(&agent),
    }
    Ok(view(&agent))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("goals.get", |bridge, agent| Ok(view(&*bridge.agent(agent)?)));
    methods.now("goals.apply", apply);
}
