//! Starts the next round of a goal whenever the agent is idle, if the goal is armed (set to continue automatically).

use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Notice, Queue};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::llm::{Message, Source};
use crate::services::goals::{CHANGE_EVENT, Change, Goals, Progress, ROUND_SOURCE, round_of};
use crate::session::{Body, TurnEnd};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RoundDriver {}

impl Feature for RoundDriver {
    const NAME: &'static str = "@deepseek-ai/dsh-goal-round-driver";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.observe(|agent, notice| {
            if let Err(failure) = follow(agent, notice) {
                Goals::disarm(agent);
                agent.host().env.warnings.warn(format!("the goal has stopped: {}", failure.message));
            }
        });
        Ok(())
    }
}

/// True while the agent loop has dequeued a round's message but not yet added it to the history.
#[derive(Default)]
struct RoundPending(Mutex<bool>);

fn follow(agent: &Arc<Agent>, notice: &Notice<'_>) -> Result<(), Failure> {
    let unrecorded = |now| std::mem::replace(&mut *agent.scope.state::<RoundPending>().0.lock(), now);
    match notice {
        _ if agent.is_child() => {}
        Notice::Claimed { message, .. } if round_of(message).is_some() => _ = unrecorded(true),
        Notice::Discarded(message) if round_of(message).is_some() => Goals::disarm(agent),
        Notice::Event(event) => match &event.body {
            Body::User(message) if round_of(message).is_some() => _ = unrecorded(false),
            Body::TurnEnd(ended) => return after_turn(agent, &ended.reason, unrecorded(false)),
            Body::Other { kind, .. } if kind == CHANGE_EVENT => return advance(agent),
            _ => {}
        },
        _ => {}
    }
    Ok(())
}

fn after_turn(agent: &Arc<Agent>, end: &TurnEnd, round_was_dropped: bool) -> Result<(), Failure> {
    if !Goals::current(agent).is_some_and(|progress| progress.armed) {
        return Ok(());
    }
    let change = match end {
        TurnEnd::Aborted => Change::Pause,
        // A dropped round does not count towards the limit, so block the goal or it would be requeued forever.
        TurnEnd::Completed | TurnEnd::Blocked if round_was_dropped => {
            Change::block("prompt-rejected", "A plugin refused the round.")
        }
        TurnEnd::Completed => return advance(agent),
        _ => {
            Goals::disarm(agent);
            return Ok(());
        }
    };
    Goals::change(agent, change).map(drop)
}

fn advance(agent: &Arc<Agent>) -> Result<(), Failure> {
    let Some(progress) = Goals::current(agent).filter(|progress| progress.armed) else { return Ok(()) };
    let in_turn = agent.session.latest(|body| match body {
        Body::TurnStart(_) => Some(true),
        Body::TurnEnd(_) => Some(false),
        _ => None,
    });
    if in_turn == Some(true) || !agent.waiting(Queue::NextTurn).is_empty() {
        return Ok(());
    }
    let limit = progress.goal.max_goal_rounds;
    if progress.rounds_started < limit {
        agent.followup(next_round(&progress));
        return Ok(());
    }
    let message = format!("the goal is not complete, and has reached its round limit of {limit}");
    Goals::change(agent, Change::block("round-limit", &message))?;
    agent.host().env.warnings.warn(message);
    Ok(())
}

fn next_round(Progress { goal, rounds_started, .. }: &Progress) -> Arc<Message> {
    let round = rounds_started + 1;
    let source = Source::new(ROUND_SOURCE)
        .with("goalId", &*goal.id)
        .with("revision", goal.revision)
        .with("round", round);
    let text = format!(
        "<goal_round>\nObjective: {}\nRound: {round}/{}\n\n\
         Check how things stand now, take the next step, and verify it. Once you have evidence that the whole \
         objective is met, mark it complete with update_goal (goal_id {}, revision {}). Otherwise another round \
         follows.\n</goal_round>",
        json!(goal.objective),
        goal.max_goal_rounds,
        goal.id,
        goal.revision,
    );
    Message::context(source, text)
}
