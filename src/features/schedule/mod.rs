//! Reminders: prompts that the model sets for later. They are kept in the session's log, and each starts a turn.

mod calendar;
mod clock;
mod delivery;
mod list;
mod record;
mod shown;
#[cfg(test)]
mod tests;
mod timing;
mod tools;

use std::sync::Arc;

use clock::{Clock, SystemClock};
use delivery::Reminders;
use jiff::Timestamp;
pub(crate) use list::is_change;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Agent, Notice, Scope};
use crate::services::commands::Usage;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Scheduler {}

impl Feature for Scheduler {
    const NAME: &'static str = "@deepseek-ai/dsh-schedule";
    const UNUSED: &'static [&'static str] = &["deliveryHistoryDays", "deliveryHistoryRecords"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        install(at.scope, Arc::new(SystemClock));
        Ok(())
    }
}

fn install(scope: &Scope, clock: Arc<dyn Clock>) {
    tools::add(scope, &clock);
    let usage = Usage::new("reminders", "[delete id]", "List this session's reminders, or delete one");
    scope.add_command(usage, shown::RemindersCommand(clock.clone()));
    scope.observe(move |agent, notice| {
        if matches!(notice, Notice::Started) && !agent.is_child() {
            Reminders::of(agent, &clock).resume(agent);
        }
    });
}

/// When the agent's next reminder is due. `None` if it has none, or the row is off.
pub(crate) fn next_due(agent: &Agent) -> Option<Timestamp> {
    let reminders = agent.scope.own::<Arc<Reminders>>().pop()?;
    reminders.active(agent).iter().map(|schedule| schedule.scheduled_at.0).min()
}
