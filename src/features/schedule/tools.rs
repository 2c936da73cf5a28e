//! `schedule_create`, `schedule_list`, `schedule_update` and `schedule_delete`.

use std::marker::PhantomData;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::clock::Clock;
use super::delivery::Reminders;
use super::list::Change;
use super::record::{Refusal, Schedule};
use super::timing::{Timing, not_one_timing};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::session::ToolView;

const MAX_ACTIVE: usize = 100;
const MAX_PROMPT_CHARS: usize = 8000;
const MAX_TITLE_CHARS: usize = 120;

const CREATE: &str = "Set a reminder: when it is due, its prompt starts a turn in this session. Give exactly one of \
    after_seconds, at, every_seconds, daily, weekly and cron. A date is YYYY-MM-DD, a time HH:MM:SS, and a time_zone \
    UTC or an IANA name. If the session is closed then, the reminder may wait until it is next opened. Of missed \
    repeats, only the latest is delivered.";

pub(super) fn add(scope: &Scope, clock: &Arc<dyn Clock>) {
    fn tool<O>(clock: &Arc<dyn Clock>) -> ScheduleTool<O> {
        ScheduleTool { clock: clock.clone(), operation: PhantomData }
    }
    scope.add_tool("schedule_create", CREATE, tool::<Create>(clock));
    scope.add_tool("schedule_list", "List the active reminders of this session.", tool::<ListAll>(clock));
    let update = "Change a reminder's title, prompt or timing. What you leave out stays.";
    scope.add_tool("schedule_update", update, tool::<Update>(clock));
    scope.add_tool("schedule_delete", "Delete a reminder of this session.", tool::<Delete>(clock));
}

/// What an operation decides from.
struct Current {
    active: Vec<Schedule>,
    unused_id: String,
    now: Timestamp,
}

/// The arguments of one of the tools.
trait Operation: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const EFFECT: Effect = Effect::Records;

    /// The tool's value, and the change to make.
    fn decide(self, current: Current) -> Result<(Value, Option<Change>), Refusal>;
}

struct ScheduleTool<O> {
    clock: Arc<dyn Clock>,
    operation: PhantomData<O>,
}

impl<O: Operation> Native for ScheduleTool<O> {
    type Args = O;
    const EFFECT: Effect = <O as Operation>::EFFECT;
    const RETURNS: Option<&str> = Some("any");
    const IS_OFFERED_TO_CHILDREN: bool = false;

    fn present(&self, output: &Output) -> Option<ToolView> {
        super::shown::view(output.value.as_ref()?)
    }

    async fn run(&self, operation: O, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        if agent.is_child() {
            return Ok(Output::json(json!(Refusal::new(
                "subagent_session",
                "only a top-level session has reminders"
            ))));
        }
        let (reminders, now) = (Reminders::of(agent, &self.clock), self.clock.now());
        let current = Current { active: reminders.active(agent), unused_id: reminders.unused_id(agent), now };
        let (value, change) = operation.decide(current).unwrap_or_else(|refusal| (json!(refusal), None));
        if let Some(change) = change {
            change.record(agent);
            reminders.watch(agent);
            agent.checkpoint()?;
        }
        Ok(Output::json(value))
    }
}

fn view(schedule: &Schedule, now: Timestamp) -> Value {
    let mut view = json!(schedule);
    view["state"] = if schedule.is_due(now) { "overdue" } else { "scheduled" }.into();
    view["deliveryMode"] = "session-local".into();
    view
}

fn trimmed(text: &str, name: &str, most: usize) -> Result<String, Refusal> {
    let text = text.trim();
    if (1..=most).contains(&text.chars().count()) {
        return Ok(text.to_owned());
    }
    Err(Refusal::new("invalid_prompt", format!("the {name} needs 1 to {most} characters")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    prompt: String,
    /// A few words that name it for the user.
    title: Option<String>,
    #[serde(flatten)]
    timing: Timing,
}

impl Operation for Create {
    fn decide(self, current: Current) -> Result<(Value, Option<Change>), Refusal> {
        if current.active.len() >= MAX_ACTIVE {
            return Err(Refusal::rule(format!(
                "a session has at most {MAX_ACTIVE} reminders; delete one first"
            )));
        }
        let (rule, scheduled_at) = self.timing.resolve(current.now)?.ok_or_else(not_one_timing)?;
        let schedule = Schedule {
            id: current.unused_id,
            title: self.title.map(|title| trimmed(&title, "title", MAX_TITLE_CHARS)).transpose()?,
            prompt: trimmed(&self.prompt, "prompt", MAX_PROMPT_CHARS)?,
            rule,
            scheduled_at,
        };
        Ok((view(&schedule, current.now), Some(Change::Create { schedule })))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListAll {}

impl Operation for ListAll {
    const EFFECT: Effect = Effect::Reads;

    fn decide(self, current: Current) -> Result<(Value, Option<Change>), Refusal> {
        Ok((current.active.iter().map(|schedule| view(schedule, current.now)).collect(), None))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Update {
    id: String,
    prompt: Option<String>,
    title: Option<String>,
    #[serde(flatten)]
    timing: Timing,
}

impl Operation for Update {
    fn decide(self, current: Current) -> Result<(Value, Option<Change>), Refusal> {
        let Some(mut schedule) = current.active.into_iter().find(|schedule| schedule.id == self.id) else {
            return Ok((json!({ "id": self.id, "updated": false, "code": "schedule_not_found" }), None));
        };
        match self.timing.resolve(current.now)? {
            // Repeating a rule must not shift its rhythm, or drop an occurrence that is overdue.
            Some((rule, _)) if rule.repeats() && rule == schedule.rule => {}
            Some(timing) => (schedule.rule, schedule.scheduled_at) = timing,
            None if self.prompt.is_some() || self.title.is_some() => {}
            None => return Err(Refusal::new("invalid_selector", "give a new title, prompt or timing")),
        }
        if let Some(title) = self.title {
            schedule.title = Some(trimmed(&title, "title", MAX_TITLE_CHARS)?);
        }
        if let Some(prompt) = self.prompt {
            schedule.prompt = trimmed(&prompt, "prompt", MAX_PROMPT_CHARS)?;
        }
        Ok((view(&schedule, current.now), Some(Change::Update { schedule })))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Delete {
    id: String,
}

impl Operation for Delete {
    fn decide(self, current: Current) -> Result<(Value, Option<Change>), Refusal> {
        let Self { id } = self;
        Ok(if current.active.iter().any(|schedule| schedule.id == id) {
            (json!({ "id": id, "deleted": true }), Some(Change::Delete { id }))
        } else {
            (json!({ "id": id, "deleted": false, "code": "schedule_not_found" }), None)
        })
    }
}
