//! `/goal`

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::Agent;
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::services::commands::{Command, Usage, refusal};
use crate::services::goals::{Change, Goals, Phase, Progress};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GoalCommand {}

impl Feature for GoalCommand {
    const NAME: &'static str = "@deepseek-ai/dsh-command-goal";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let hint = "[objective | edit objective | pause | resume | clear]";
        at.scope.add_command(Usage::new("goal", hint, "Set, show or change the goal"), self);
        Ok(())
    }
}

#[async_trait]
impl Command for GoalCommand {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        // Without the tool, the model could not end a goal, and would use up every round.
        let goals = agent.scope.service::<Goals>().filter(|_| agent.tools().contains_key("update_goal"));
        let goals = goals
            .ok_or_else(|| refusal("goals need the rows `goal` and `tool-goal`, and one is not mounted"))?;
        let (word, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        let progress = match (word.to_ascii_lowercase().as_str(), rest) {
            ("", _) => Goals::current(agent),
            ("clear", "") => return Goals::clear(agent).map(|()| "Goal cleared.".to_owned()),
            ("pause", "") => Some(Goals::change(agent, Change::Pause)?),
            ("resume", "") => Some(Goals::change(agent, Change::Resume)?),
            ("edit", _) if Goals::require(agent)?.goal.phase == Phase::Complete => {
                Some(goals.create(agent, rest, None)?)
            }
            ("edit", _) => Some(Goals::change(
                agent,
                Change::Edit { objective: Some(rest.to_owned()), max_rounds: None },
            )?),
            _ => Some(goals.create(agent, input, None)?),
        };
        Ok(progress.map_or_else(|| "There is no goal. Set one with /goal OBJECTIVE.".to_owned(), describe))
    }
}

fn describe(Progress { goal, rounds_started, armed, .. }: Progress) -> String {
    let mut lines = vec![
        format!("Goal: {}", goal.objective),
        format!("Status: {}, {rounds_started} of {} rounds used", goal.phase.name(), goal.max_goal_rounds),
    ];
    lines.extend(goal.blocked_reason.map(|blocker| format!("Blocked: {}", blocker.message)));
    if !armed && goal.phase != Phase::Complete {
        let way_on =
            if rounds_started < goal.max_goal_rounds { "/goal resume" } else { "Asking for more rounds" };
        lines.push(format!("{way_on} continues it, and /goal clear drops it."));
    }
    lines.join("\n")
}
