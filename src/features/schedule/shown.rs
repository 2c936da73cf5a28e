//! Reminders as the user sees them: `/reminders`, and the results of the tools.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::clock::Clock;
use super::delivery::Reminders;
use super::list::Change;
use super::record::{Rule, Schedule};
use crate::agent::Agent;
use crate::base::Failure;
use crate::services::commands::{Command, refusal};
use crate::session::ToolView;

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// A repeating reminder costs a turn each time, so the user can delete one without the model's help.
pub(super) struct RemindersCommand(pub Arc<dyn Clock>);

#[async_trait]
impl Command for RemindersCommand {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        let active = Reminders::of(agent, &self.0).active(agent);
        match input.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(list(&active)),
            [verb, id] if verb.eq_ignore_ascii_case("delete") => {
                let schedule = active.iter().find(|schedule| schedule.id.eq_ignore_ascii_case(id));
                let schedule = schedule
                    .ok_or_else(|| refusal(format!("there is no reminder `{id}`; /reminders lists them")))?;
                Change::Delete { id: schedule.id.clone() }.record(agent);
                agent.checkpoint()?;
                Ok(format!("Deleted {}.", schedule.id))
            }
            _ => Err(refusal("write /reminders to list them, or /reminders delete ID")),
        }
    }
}

/// How to show a tool's `value`. To the model a refusal is a value like any other, but the user must see it fail.
pub(super) fn view(value: &Value) -> Option<ToolView> {
    if value.get("code").is_some() {
        let cause = value["message"].as_str().unwrap_or("there is no such reminder");
        return Some(ToolView { failure: Some(cause.to_owned()), ..ToolView::default() });
    }
    let one = Schedule::deserialize(value).map(|schedule| vec![schedule]);
    let schedules = one.or_else(|_| Vec::deserialize(value)).ok()?;
    Some(ToolView { text: Some(list(&schedules)), ..ToolView::default() })
}

fn list(schedules: &[Schedule]) -> String {
    if schedules.is_empty() {
        return "This session has no reminders.".to_owned();
    }
    schedules.iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn describe(Schedule { id, title, prompt, rule, scheduled_at }: &Schedule) -> String {
    let repeats = match rule {
        Rule::After { .. } | Rule::At => "once".to_owned(),
        Rule::Every { every_seconds } => format!("every {every_seconds} seconds"),
        Rule::Daily { time, time_zone } => format!("daily at {time} {time_zone}"),
        Rule::Weekly { time, time_zone, weekdays } => {
            let days = (1..).zip(WEEKDAYS).filter(|(day, _)| weekdays.contains(day)).map(|(_, name)| name);
            format!("{} at {time} {time_zone}", days.collect::<Vec<_>>().join(" "))
        }
        Rule::Cron { expression, time_zone } => format!("cron {expression} {time_zone}"),
    };
    let name = title.as_ref().unwrap_or(prompt).split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{id}: {repeats}, due {} UTC: {name:.120}", scheduled_at.0.strftime("%F %T"))
}
