//! `create_goal`, `get_goal` and `update_goal`, and the rules for when the model may call them.

use std::num::NonZeroU32;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Effect, Native, NoArgs, Output, ToolError};
use crate::base::Code;
use crate::features::{Feature, Mount};
use crate::llm::{Message, Source};
use crate::services::goals::{Change, Goal, Goals, Progress, round_of};
use crate::services::need;
use crate::session::Body;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct GoalTools {
    /// The first round in which the model may give up. 3 by default.
    blocked_after_consecutive_rounds: Option<NonZeroU32>,
}

impl Feature for GoalTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-goal";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let patience = self.blocked_after_consecutive_rounds.map_or(3, NonZeroU32::get);
        let create = "Set a goal when the user asks for long work that one turn cannot finish. \
                      You then get round after round until it is complete.";
        let update = format!(
            "Change the goal. edit, pause and resume need the user's request; a disarmed goal waits for resume. \
             complete needs evidence. blocked needs the same obstacle for {patience} rounds; hard is not blocked."
        );
        at.scope.add_tool("create_goal", create, Create);
        at.scope.add_tool("get_goal", "Read the goal, with its id and revision.", Get);
        at.scope.add_tool("update_goal", update, Update { patience });
        Ok(())
    }
}

fn can_have_goal(agent: &Agent) -> bool {
    !agent.is_child() && agent.scope.service::<Goals>().is_some()
}

/// Whether the current turn contains a message that satisfies `wanted`.
fn turn_has(agent: &Agent, wanted: impl Fn(&Message) -> bool) -> bool {
    let found = agent.session.latest(|body| match body {
        Body::User(message) if wanted(message) => Some(true),
        Body::TurnStart(_) | Body::TurnEnd(_) => Some(false),
        _ => None,
    });
    found == Some(true)
}

fn require_user(agent: &Agent) -> Result<(), ToolError> {
    if !agent.is_child() && turn_has(agent, |message| message.source.is_user()) {
        return Ok(());
    }
    Err(ToolError::new(
        Code::GoalToolAuthorityRequired,
        "only a turn in which the user spoke may do this to a goal",
    ))
}

/// Whether the current turn is a round of the goal's current revision.
fn in_round_of(agent: &Agent, goal: &Goal) -> bool {
    turn_has(agent, |message| {
        let detail = |key| message.source.details.get(key);
        round_of(message).is_some()
            && detail("goalId") == Some(&json!(goal.id))
            && detail("revision") == Some(&json!(goal.revision))
    })
}

fn report(progress: Option<&Progress>) -> Output {
    Output::json(progress.map_or(json!({ "goal": null }), |progress| {
        let mut goal = json!(progress.goal);
        goal["roundsStarted"] = progress.rounds_started.into();
        json!({ "goal": goal, "activation": if progress.armed { "armed" } else { "disarmed" } })
    }))
}

struct Get;

impl Native for Get {
    type Args = NoArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        can_have_goal(agent)
    }

    async fn run(&self, _: NoArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        Ok(report(Goals::current(&call.agent).as_ref()))
    }
}

struct Create;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CreateArgs {
    objective: String,
    max_goal_rounds: Option<u32>,
}

impl Native for Create {
    type Args = CreateArgs;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        can_have_goal(agent)
    }

    async fn run(&self, args: CreateArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        require_user(&call.agent)?;
        let goals = need::<Goals>(&call.agent.scope)?;
        Ok(report(Some(&goals.create(&call.agent, &args.objective, args.max_goal_rounds)?)))
    }
}

struct Update {
    patience: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdateArgs {
    goal_id: String,
    revision: u32,
    action: Action,
    objective: Option<String>,
    max_goal_rounds: Option<u32>,
    blocked_reason: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Edit,
    Pause,
    Resume,
    Complete,
    Blocked,
}

impl UpdateArgs {
    fn change(&self) -> Result<Change, ToolError> {
        // Some models fill every optional argument, with "" or 0 for those that they do not mean.
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let max_rounds = self.max_goal_rounds.filter(|rounds| *rounds > 0);
        Ok(match (self.action, given(&self.objective), max_rounds, given(&self.blocked_reason)) {
            (Action::Edit, objective, max_rounds, None) => Change::Edit { objective, max_rounds },
            (Action::Pause, None, None, None) => Change::Pause,
            (Action::Resume, None, None, None) => Change::Resume,
            (Action::Complete, None, None, None) => Change::Complete,
            (Action::Blocked, None, None, Some(reason)) => Change::block("model-reported", reason.trim()),
            _ => {
                let rule = "objective and max_goal_rounds go only with edit; \
                            blocked, and only blocked, needs a blocked_reason";
                return Err(ToolError::new(Code::GoalToolInvalidUpdate, rule));
            }
        })
    }
}

impl Native for Update {
    type Args = UpdateArgs;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        can_have_goal(agent)
    }

    async fn run(&self, args: UpdateArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        let change = args.change()?;
        let Progress { goal, rounds_started, .. } = Goals::require(agent)?;
        if (&args.goal_id, args.revision) != (&goal.id, goal.revision) {
            let message =
                format!("the goal is now \"{}\", revision {}; read it again", goal.id, goal.revision);
            return Err(ToolError::new(Code::GoalStaleRevision, message));
        }
        let Err(no_user) = require_user(agent) else {
            return Ok(report(Some(&Goals::change(agent, change)?)));
        };
        match change {
            Change::Edit { .. } | Change::Pause | Change::Resume => return Err(no_user),
            _ if !in_round_of(agent, &goal) => return Err(no_user),
            Change::Block(_) if rounds_started < self.patience => {
                let message = format!(
                    "blocked requires at least {} consecutive goal rounds, and this is round {rounds_started}",
                    self.patience
                );
                return Err(ToolError::new(Code::GoalToolBlockThreshold, message));
            }
            Change::Complete | Change::Block(_) => {}
        }
        let ended = Goals::change(agent, change)?;
        let closing = format!(
            "The goal is {}, and no round follows. Tell the user what was done, how you checked it, and what is left.",
            ended.goal.phase.name()
        );
        let source = Source::new("plugin").with("plugin", "tool-goal").with("form", "notice");
        Ok(Output { contexts: vec![Message::context(source, closing)], ..report(Some(&ended)) })
    }
}
