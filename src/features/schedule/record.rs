//! A reminder, in the shape that dsh's tools give it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calendar::Calendar;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Schedule {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub prompt: String,
    #[serde(flatten)]
    pub rule: Rule,
    /// The earliest occurrence that has not been delivered.
    pub scheduled_at: Utc,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum Rule {
    After { after_seconds: i64 },
    At,
    Every { every_seconds: i64 },
    Daily { time: String, time_zone: String },
    Weekly { time: String, time_zone: String, weekdays: Vec<u8> },
    Cron { expression: String, time_zone: String },
}

/// An instant, written in UTC with milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Utc(pub Timestamp);

impl TryFrom<String> for Utc {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, jiff::Error> {
        text.parse().map(Self)
    }
}

impl From<Utc> for String {
    fn from(Utc(time): Utc) -> Self {
        format!("{time:.3}")
    }
}

/// Why a call changed nothing. As in dsh, it is the tool's value.
#[derive(Debug, Serialize)]
pub(super) struct Refusal {
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    pub(super) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(super) fn rule(message: impl Into<String>) -> Self {
        Self::new("invalid_rule", message)
    }
}

impl Rule {
    pub(super) fn repeats(&self) -> bool {
        !matches!(self, Self::After { .. } | Self::At)
    }

    /// `None` for a rule that is not about local times.
    pub(super) fn calendar(&self) -> Result<Option<Calendar>, Refusal> {
        Ok(Some(match self {
            Self::After { .. } | Self::At | Self::Every { .. } => return Ok(None),
            Self::Daily { time, time_zone } => Calendar::weekly(time, &[1, 2, 3, 4, 5, 6, 7], time_zone)?,
            Self::Weekly { time, time_zone, weekdays } => Calendar::weekly(time, weekdays, time_zone)?,
            Self::Cron { expression, time_zone } => Calendar::cron(expression, time_zone)?,
        }))
    }
}

impl Schedule {
    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        self.scheduled_at.0 <= now
    }

    /// For a reminder that is due: its latest occurrence, and the one to come, if any. Missed ones are passed over.
    pub(super) fn occurrences(&self, now: Timestamp) -> Result<(Utc, Option<Utc>), Refusal> {
        let first = self.scheduled_at.0;
        let (latest, next) = match (&self.rule, self.rule.calendar()?) {
            (_, Some(calendar)) => (calendar.last_until(now), calendar.first_after(now)),
            (Rule::Every { every_seconds }, None) => {
                let (period, now) = (every_seconds.saturating_mul(1000).max(1), now.as_millisecond());
                let latest = now - (now - first.as_millisecond()) % period;
                let instant = |millisecond| Timestamp::from_millisecond(millisecond).ok();
                (instant(latest), instant(latest.saturating_add(period)))
            }
            (_, None) => (None, None),
        };
        Ok((Utc(latest.map_or(first, |latest| latest.max(first))), next.map(Utc)))
    }
}
