//! The arguments that say when a reminder is due, and the rule that they give.

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::calendar::{first_instant, time_of_day, zone_named};
use super::record::{Refusal, Rule, Utc};

const MIN_EVERY_SECONDS: i64 = 60;
const MAX_CRON_BYTES: usize = 1024;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Timing {
    after_seconds: Option<f64>,
    /// RFC 3339 with an offset, or a local date and time.
    #[serde(default)]
    #[schemars(with = "At")]
    at: Option<At>,
    /// At least 60.
    every_seconds: Option<f64>,
    daily: Option<Daily>,
    weekly: Option<Weekly>,
    cron: Option<Cron>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "`at` is a string, or has exactly date, time and time_zone"
)]
enum At {
    Instant(String),
    Local { date: String, time: String, time_zone: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Daily {
    time: String,
    time_zone: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Weekly {
    time: String,
    time_zone: String,
    /// Monday is 1, Sunday 7.
    #[schemars(with = "Vec<u32>")]
    weekdays: Vec<u8>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cron {
    /// minute hour day-of-month month day-of-week
    expression: String,
    time_zone: String,
}

pub(super) fn not_one_timing() -> Refusal {
    Refusal::new("invalid_selector", "give one of after_seconds, at, every_seconds, daily, weekly and cron")
}

impl Timing {
    /// The rule and its first occurrence, or `None` if no timing was given.
    pub(super) fn resolve(self, now: Timestamp) -> Result<Option<(Rule, Utc)>, Refusal> {
        let Self { after_seconds, at, every_seconds, daily, weekly, cron } = self;
        let given = [
            after_seconds.map(|seconds| after(seconds, now)),
            at.map(|at| Ok((Rule::At, at.instant()?))),
            every_seconds.map(|seconds| every(seconds, now)),
            daily.map(|Daily { time, time_zone }| on_calendar(Rule::Daily { time, time_zone }, now)),
            weekly.map(|weekly| on_calendar(weekly.rule(), now)),
            cron.map(|cron| on_calendar(cron.rule()?, now)),
        ];
        let mut given = given.into_iter().flatten();
        let Some(only) = given.next() else { return Ok(None) };
        if given.next().is_some() {
            return Err(not_one_timing());
        }
        let (rule, first) = only?;
        if first <= now {
            return Err(Refusal::new("not_future", format!("{first:.3} has passed; it is now {now:.3}")));
        }
        Ok(Some((rule, Utc(first))))
    }
}

fn after(seconds: f64, now: Timestamp) -> Result<(Rule, Timestamp), Refusal> {
    let after_seconds = whole(seconds, "after_seconds")?;
    Ok((Rule::After { after_seconds }, later(now, after_seconds)?))
}

fn every(seconds: f64, now: Timestamp) -> Result<(Rule, Timestamp), Refusal> {
    let every_seconds = whole(seconds, "every_seconds")?;
    if every_seconds < MIN_EVERY_SECONDS {
        let message = format!("every_seconds must be {MIN_EVERY_SECONDS} or more");
        return Err(Refusal::new("frequency_too_high", message));
    }
    Ok((Rule::Every { every_seconds }, later(now, every_seconds)?))
}

fn whole(seconds: f64, name: &str) -> Result<i64, Refusal> {
    let is_valid = seconds >= 1.0 && seconds.fract() == 0.0;
    is_valid
        .then_some(seconds as i64)
        .ok_or_else(|| Refusal::rule(format!("{name} takes a whole number above 0")))
}

fn later(now: Timestamp, seconds: i64) -> Result<Timestamp, Refusal> {
    Timestamp::from_millisecond(now.as_millisecond().saturating_add(seconds.saturating_mul(1000)))
        .map_err(|_| Refusal::new("time_out_of_range", "that is after the year 9999"))
}

fn on_calendar(rule: Rule, now: Timestamp) -> Result<(Rule, Timestamp), Refusal> {
    let first = rule.calendar()?.and_then(|calendar| calendar.first_after(now));
    Ok((rule, first.ok_or_else(|| Refusal::new("time_out_of_range", "that time never occurs"))?))
}

impl Weekly {
    fn rule(self) -> Rule {
        let Self { time, time_zone, mut weekdays } = self;
        weekdays.sort_unstable();
        weekdays.dedup();
        Rule::Weekly { time, time_zone, weekdays }
    }
}

impl Cron {
    fn rule(self) -> Result<Rule, Refusal> {
        if self.expression.len() > MAX_CRON_BYTES {
            return Err(Refusal::rule(format!("a cron expression has at most {MAX_CRON_BYTES} bytes")));
        }
        Ok(Rule::Cron { expression: self.expression, time_zone: self.time_zone })
    }
}

impl At {
    fn instant(self) -> Result<Timestamp, Refusal> {
        match self {
            Self::Instant(text) => {
                let instant = text.parse::<Timestamp>();
                instant.and_then(|instant| Timestamp::from_millisecond(instant.as_millisecond())).map_err(
                    |_| {
                        let forms = "like 2030-01-31T09:30:00+08:00, or give date, time and time_zone";
                        Refusal::rule(format!("{text:?} is not a time with an offset; write it {forms}"))
                    },
                )
            }
            Self::Local { date, time, time_zone } => {
                // The parser would also take a time, and drop it.
                let day = date.parse::<Date>().ok().filter(|day| day.to_string() == date);
                let day =
                    day.ok_or_else(|| Refusal::rule(format!("{date:?} is not a date like 2030-01-31")))?;
                first_instant(&zone_named(&time_zone)?, day.to_datetime(time_of_day(&time)?)).ok_or_else(
                    || {
                        Refusal::rule(format!(
                            "the clocks of {time_zone} skip {time} on {date}; choose another time"
                        ))
                    },
                )
            }
        }
    }
}
