//! Plan mode: a prompt rule that applies until the user approves a plan or turns the mode off. It blocks no tool.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Feature, Mount};
use crate::agent::{Agent, Call, Context, Effect, Native, Output, Queue, Section, Text, ToolError};
use crate::base::{Code, Failure};
use crate::llm::Message;
use crate::services::commands::{Command, Usage};
use crate::services::questions::{self, Answer, Choice, Intent, Question};
use crate::session::Body;

const EVENT: &str = "plan/mode";
const SECTION: &str = "plan:policy";
const REVIEW: &str = "plan-review";
const APPROVE: &str = "Approve";

const RULE: &str = "You are in plan mode. Take every request, however it is worded, as a request for a plan. \
    Read, search and run checks, but do not change files, settings or repositories, whatever a tool's description \
    says. Ask the user only what you cannot find out. Then call exit_plan_mode, by itself, with a plan that someone \
    else could carry out: the aim, the changes by file, the risks, and how to test it. Use no todo_write for this. \
    Agreement in conversation is not approval: plan mode lasts until that call succeeds or the user turns it off.";

/// `None` for a session that has never been in plan mode.
fn recorded(agent: &Agent) -> Option<bool> {
    agent.session.latest_data(EVENT)?["active"].as_bool()
}

pub(crate) fn is_active(agent: &Agent) -> bool {
    recorded(agent) == Some(true)
}

/// Whether the plan mode row is mounted for `agent`.
pub(crate) fn is_available(agent: &Agent) -> bool {
    agent.scope.all::<Section>().iter().any(|section| &*section.name == SECTION)
}

/// Turns plan mode on or off, from the model's next step.
pub(crate) fn set_active(agent: &Arc<Agent>, active: bool) {
    if active != is_active(agent) {
        agent.record(Body::other(EVENT, json!({ "active": active })));
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlanMode {
    /// What the system prompt says in plan mode.
    section: Option<String>,
}

impl Feature for PlanMode {
    const NAME: &'static str = "@deepseek-ai/dsh-plan-mode";
    const PROVIDES: &'static [&'static str] = &["planMode"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let rule = self.section.unwrap_or_else(|| RULE.to_owned());
        anyhow::ensure!(!rule.trim().is_empty(), "`section` is empty; leave it out to get the default");
        let rule = Text::computed(move |agent| if is_active(agent) { rule.clone() } else { String::new() });
        at.scope.add(Section::new(SECTION, 50.0, rule));
        // Also state the mode in the history, whose earlier messages may reflect the other mode.
        let state = Text::computed(|agent| match recorded(agent) {
            Some(active) => format!("Plan mode is {}.", if active { "on" } else { "off" }),
            None => String::new(),
        });
        at.scope.add(Context(Section::new("plan:state", 150.0, state)));
        at.scope.add_command(Usage::new("plan", "[off | task]", "Enter or leave plan mode"), Switch);
        at.scope.add_tool(
            "exit_plan_mode",
            "In plan mode only: submit your plan for the user's approval.",
            Exit,
        );
        Ok(())
    }
}

struct Switch;

#[async_trait]
impl Command for Switch {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        if input.eq_ignore_ascii_case("off") {
            set_active(agent, false);
            return Ok("Plan mode is off.".to_owned());
        }
        set_active(agent, true);
        if !input.is_empty() {
            agent.send(Message::user(input), Queue::NextStep, true);
        }
        Ok("Plan mode is on. /plan off leaves it.".to_owned())
    }
}

struct Exit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// All of it, in Markdown, from a # heading on.
    plan: String,
}

impl Native for Exit {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, Args { plan }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if !is_active(&call.agent) {
            return Err(ToolError::new(Code::NotInPlanMode, "exit_plan_mode is only available in plan mode"));
        }
        if !plan.trim().strip_prefix('#').is_some_and(|title| title.starts_with(char::is_whitespace)) {
            return Err(ToolError::invalid("the plan must start with a # heading"));
        }
        verdict(&questions::ask(call, vec![review(plan)]).await.map_err(unreviewed)?)?;
        set_active(&call.agent, false);
        Ok(Output {
            value: Some(json!({ "approved": true })),
            .."Plan approved. Plan mode is off: carry the plan out from your next step.".into()
        })
    }
}

fn review(plan: String) -> Question {
    let choice = |label: &str, effect: &str| Choice { label: label.into(), description: Some(effect.into()) };
    Question {
        id: REVIEW.to_owned(),
        question: "Carry out this plan?".to_owned(),
        header: Some("Plan review".to_owned()),
        options: vec![
            choice(APPROVE, "Leave plan mode and start."),
            choice("Keep planning", "Change nothing yet."),
        ],
        multi_select: false,
        detail: Some(plan),
        intent: Some(Intent::PlanReview { approve: APPROVE.to_owned() }),
    }
}

fn unreviewed(failure: Failure) -> ToolError {
    let message = match failure.code {
        Code::NoProvider => {
            "nobody can be asked in this session, so the plan is not approved and plan mode stays on. \
             Give the whole plan as your answer and stop; the user can accept it with /plan off"
        }
        Code::AskCancelled => {
            "the user closed the review; stay in plan mode, stop, and wait for their message"
        }
        _ => return failure.into(),
    };
    ToolError::new(failure.code, message)
}

/// Accepts only an approval with no comment. An approval with a comment is treated as a request for changes.
fn verdict(answers: &[Answer]) -> Result<(), ToolError> {
    let answer = answers.iter().find(|answer| answer.id == REVIEW);
    let message = match answer.and_then(|answer| answer.custom.as_deref()).map_or("", str::trim) {
        "" if answer.is_some_and(|answer| answer.selected == [APPROVE]) => return Ok(()),
        "" => "the user wants to keep planning; revise the plan and submit it again".to_owned(),
        feedback => format!("the user wants to keep planning, and says: {feedback}"),
    };
    Err(ToolError::new(Code::PlanNotApproved, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_approval_approves() {
        let judge = |answers| verdict(&serde_json::from_value::<Vec<Answer>>(answers).unwrap());
        assert!(judge(json!([{ "id": REVIEW, "selected": [APPROVE], "custom": " " }])).is_ok());
        assert!(judge(json!([])).is_err());
        assert!(judge(json!([{ "id": "other", "selected": [APPROVE] }])).is_err());
        assert!(judge(json!([{ "id": REVIEW, "selected": [APPROVE, "Keep planning"] }])).is_err());
        let with_words = judge(json!([{ "id": REVIEW, "selected": [APPROVE], "custom": "but test it" }]));
        assert!(with_words.unwrap_err().message.ends_with("but test it"));
    }
}
