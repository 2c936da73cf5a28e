//! Tells the model the time in a history message, since changing the system prompt would break the prefix cache.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use async_trait::async_trait;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Agent, Listener, Next, Order, PreStep};
use crate::base::{Failure, zone};
use crate::llm::{Message, Source};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TimeContext {
    /// A name such as `Asia/Shanghai`. By default `TZ`, or else the system's zone.
    time_zone: Option<String>,
    /// The least time between two readings. Ten minutes by default, and 0 for every step.
    refresh_interval_ms: Option<u64>,
}

impl Feature for TimeContext {
    const NAME: &'static str = "@deepseek-ai/dsh-time-context";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let zone = match self.time_zone {
            Some(name) => zone::named(&name)
                .with_context(|| format!("there is no time zone `{name}`; write one like Europe/Paris"))?,
            None => {
                let local = at.host.env.var("TZ").map(str::to_owned).or_else(zone::system_name);
                local.and_then(|name| zone::named(&name)).unwrap_or(TimeZone::UTC)
            }
        };
        let interval = Duration::from_millis(self.refresh_interval_ms.unwrap_or(600_000));
        at.scope.listen(Order::First, Clock { zone, interval });
        Ok(())
    }
}

struct Clock {
    zone: TimeZone,
    interval: Duration,
}

#[derive(Default)]
struct LastReading(Mutex<Option<Instant>>);

#[async_trait]
impl Listener<PreStep> for Clock {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PreStep,
        next: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        let Some(mut messages) = next.run(hook).await? else { return Ok(None) };
        let last = agent.scope.state::<LastReading>();
        let mut last = last.0.lock();
        let is_idle = hook.step.step == 1 && messages.is_empty();
        if !is_idle && last.is_none_or(|last| last.elapsed() >= self.interval) {
            *last = Some(Instant::now());
            let now = Timestamp::now().to_zoned_datetime(self.zone.clone());
            let text = now.strftime("It is now %A, %Y-%m-%dT%H:%M:%S%:z (%Q).").to_string();
            messages.push(Message::context(Source::new("time-context"), text));
        }
        Ok(Some(messages))
    }
}
