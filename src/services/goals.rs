//! The `goals` service. A session's goal is its newest `goal/change` event and the rounds since.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::{Agent, Queue, Service};
use crate::base::{Code, Failure};
use crate::llm::Message;
use crate::session::{Body, now_ms};

pub(crate) const CHANGE_EVENT: &str = "goal/change";
pub(crate) const ROUND_SOURCE: &str = "goal";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Goals {
    /// The most rounds of a goal that names no limit. 256 by default.
    default_max_goal_rounds: Option<NonZeroU32>,
}

impl Service for Goals {
    const NAME: &'static str = "goals";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Goal {
    pub id: String,
    pub revision: u32,
    pub objective: String,
    pub phase: Phase,
    pub max_goal_rounds: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<Blocker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    Active,
    Paused,
    Blocked,
    Complete,
}

impl Phase {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Blocked => "blocked",
            Self::Complete => "complete",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Blocker {
    pub code: String,
    pub message: String,
}

/// A goal and how far it has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub goal: Goal,
    pub rounds_started: u32,
    pub created_at: u64,
    /// Whether rounds start automatically. Not stored, so that reopening a session never starts work.
    #[serde(skip)]
    pub armed: bool,
}

pub(crate) enum Change {
    Edit { objective: Option<String>, max_rounds: Option<u32> },
    Pause,
    Resume,
    Complete,
    Block(Blocker),
}

impl Change {
    pub(crate) fn block(code: &str, message: impl Into<String>) -> Self {
        Self::Block(Blocker { code: code.to_owned(), message: message.into() })
    }
}

#[derive(Default)]
struct Armed(AtomicBool);

impl Goals {
    pub(crate) fn current(agent: &Agent) -> Option<Progress> {
        // The event of a cleared goal has no `goal`.
        let stored: Progress = serde_json::from_value(agent.session.latest_data(CHANGE_EVENT)?).ok()?;
        let rounds_started = agent.session.latest(|body| match body {
            Body::User(message) => round_of(message),
            Body::Other { kind, .. } if kind == CHANGE_EVENT => Some(stored.rounds_started),
            _ => None,
        })?;
        let armed = agent.scope.state::<Armed>().0.load(Ordering::Relaxed);
        Some(Progress { rounds_started, armed, ..stored })
    }

    pub(crate) fn require(agent: &Agent) -> Result<Progress, Failure> {
        Self::current(agent).ok_or_else(|| Failure::new(Code::GoalNotFound, "there is no goal"))
    }

    pub(crate) fn create(
        &self,
        agent: &Arc<Agent>,
        objective: &str,
        max_rounds: Option<u32>,
    ) -> Result<Progress, Failure> {
        if let Some(Progress { goal, .. }) =
            Self::current(agent).filter(|now| now.goal.phase != Phase::Complete)
        {
            let message = format!("there is already a goal, which is {}; edit or end it", goal.phase.name());
            return Err(Failure::new(Code::GoalAlreadyExists, message));
        }
        let default = self.default_max_goal_rounds.map_or(256, NonZeroU32::get);
        let goal = Goal {
            id: format!("goal-{}", agent.session.next_seq()),
            revision: 1,
            objective: checked_objective(objective)?,
            phase: Phase::Active,
            max_goal_rounds: checked_limit(max_rounds.unwrap_or(default))?,
            blocked_reason: None,
        };
        Ok(commit(agent, "create", Progress { goal, rounds_started: 0, created_at: now_ms(), armed: true }))
    }

    pub(crate) fn change(agent: &Arc<Agent>, change: Change) -> Result<Progress, Failure> {
        let mut progress = Self::require(agent)?;
        let operation = progress.apply(change)?;
        progress.goal.revision += 1;
        Ok(commit(agent, operation, progress))
    }

    pub(crate) fn clear(agent: &Arc<Agent>) -> Result<(), Failure> {
        let Goal { id, revision, .. } = Self::require(agent)?.goal;
        withdraw_round(agent);
        Self::disarm(agent);
        let data = json!({
            "kind": CHANGE_EVENT, "version": 1, "operation": "clear",
            "cleared": { "id": id, "revision": revision + 1 }, "clearedAt": now_ms(),
        });
        agent.record(Body::other(CHANGE_EVENT, data));
        Ok(())
    }

    /// No further round starts until the goal is resumed.
    pub(crate) fn disarm(agent: &Agent) {
        agent.scope.state::<Armed>().0.store(false, Ordering::Relaxed);
    }
}

impl Progress {
    /// Applies `change`, and returns the operation's name for the log.
    fn apply(&mut self, change: Change) -> Result<&'static str, Failure> {
        let goal = &mut self.goal;
        let refused = |message| Err(Failure::new(Code::GoalInvalidTransition, message));
        let (operation, phase, blocker) = match (change, goal.phase) {
            (Change::Edit { objective: None, max_rounds: None }, _) => {
                return Err(Failure::new(
                    Code::GoalInvalidEdit,
                    "an edit needs an objective or a round limit",
                ));
            }
            (Change::Edit { objective, max_rounds }, _) => {
                goal.objective = checked_objective(objective.as_ref().unwrap_or(&goal.objective))?;
                goal.max_goal_rounds = checked_limit(max_rounds.unwrap_or(goal.max_goal_rounds))?;
                return Ok("edit");
            }
            (Change::Pause, Phase::Active) => ("pause", Phase::Paused, None),
            (Change::Block(blocker), Phase::Active) => ("block", Phase::Blocked, Some(blocker)),
            (Change::Pause | Change::Block(_), phase) | (_, phase @ Phase::Complete) => {
                return refused(format!("the goal is already {}", phase.name()));
            }
            (Change::Complete, _) => ("complete", Phase::Complete, None),
            (Change::Resume, _) if self.armed => return refused("the goal is already running".to_owned()),
            (Change::Resume, _) if self.rounds_started >= goal.max_goal_rounds => {
                let Goal { id, max_goal_rounds, .. } = goal;
                return refused(format!(
                    "goal \"{id}\" exhausted {max_goal_rounds} goal rounds; raise max_goal_rounds to resume it"
                ));
            }
            (Change::Resume, _) => ("resume", Phase::Active, None),
        };
        (goal.phase, goal.blocked_reason, self.armed) = (phase, blocker, phase == Phase::Active);
        Ok(operation)
    }
}

/// The round number, if `message` starts a goal round.
pub(crate) fn round_of(message: &Message) -> Option<u32> {
    let round = message.source.details.get("round").filter(|_| message.source.kind == ROUND_SOURCE)?;
    round.as_u64()?.try_into().ok()
}

fn commit(agent: &Arc<Agent>, operation: &str, progress: Progress) -> Progress {
    withdraw_round(agent);
    agent.scope.state::<Armed>().0.store(progress.armed, Ordering::Relaxed);
    let data = json!({
        "kind": CHANGE_EVENT, "version": 1, "operation": operation, "goal": progress.goal,
        "roundsStarted": progress.rounds_started, "createdAt": progress.created_at, "updatedAt": now_ms(),
    });
    agent.record(Body::other(CHANGE_EVENT, data));
    progress
}

/// Removes any queued round, since its message describes the goal before this change.
fn withdraw_round(agent: &Arc<Agent>) {
    for message in agent.waiting(Queue::NextTurn).iter().filter(|message| round_of(message).is_some()) {
        agent.withdraw(&message.id);
    }
}

fn checked_objective(text: &str) -> Result<String, Failure> {
    match text.trim() {
        "" => Err(Failure::new(Code::GoalInvalidObjective, "the objective is empty")),
        objective => Ok(objective.to_owned()),
    }
}

fn checked_limit(rounds: u32) -> Result<u32, Failure> {
    match rounds {
        0 => Err(Failure::new(Code::GoalInvalidMaxRounds, "a goal needs at least one round")),
        _ => Ok(rounds),
    }
}
