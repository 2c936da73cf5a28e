//! Local times in a zone. One that the zone skips does not occur, and one that it repeats occurs only the first time.

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::record::Refusal;
use crate::base::zone;

/// Ends the search for a rule whose times are all skipped. No gap holds this many minutes.
const MAX_CANDIDATES: usize = 5000;

/// Abbreviations such as `EST` are refused: they would ignore daylight saving, or mean another country's time.
pub(super) fn zone_named(name: &str) -> Result<TimeZone, Refusal> {
    let is_place = name.contains('/') || name.eq_ignore_ascii_case("UTC");
    is_place.then(|| zone::named(name)).flatten().ok_or_else(|| {
        let advice = "write UTC, or a name like Europe/Paris";
        Refusal::new("invalid_time_zone", format!("this machine has no time zone {name:?}; {advice}"))
    })
}

pub(super) fn time_of_day(text: &str) -> Result<Time, Refusal> {
    // The parser would also take a date or an offset, and drop it.
    let is_bare = text.len() <= "00:00:00.000".len()
        && text.contains(':')
        && text.chars().all(|c| c.is_ascii_digit() || matches!(c, ':' | '.'));
    let time = text.parse().ok().filter(|_| is_bare);
    time.ok_or_else(|| Refusal::rule(format!("{text:?} is not a time like 09:30:00")))
}

/// When the clocks of `zone` first show `local`. `None` if they skip it.
pub(super) fn first_instant(zone: &TimeZone, local: DateTime) -> Option<Timestamp> {
    let instants = zone.to_ambiguous_timestamp(local);
    if matches!(instants.offset(), AmbiguousOffset::Gap { .. }) { None } else { instants.earlier().ok() }
}

/// The occurrences of a daily, weekly or cron rule.
pub(super) struct Calendar {
    /// It is matched against local times only, since the crate has other rules for daylight saving.
    cron: Cron,
    /// The part of a second that a pattern cannot express.
    fraction: SignedDuration,
    zone: TimeZone,
}

impl Calendar {
    /// `weekdays` run from 1 for Monday to 7.
    pub(super) fn weekly(time: &str, weekdays: &[u8], zone: &str) -> Result<Self, Refusal> {
        if weekdays.is_empty() || weekdays.iter().any(|day| !(1..=7).contains(day)) {
            return Err(Refusal::rule("weekdays needs one or more of 1 (Monday) to 7 (Sunday)"));
        }
        let (time, days) = (time_of_day(time)?, weekdays.iter().map(|day| (day % 7).to_string()));
        let days = days.collect::<Vec<_>>().join(",");
        let pattern = format!("{} {} {} * * {days}", time.second(), time.minute(), time.hour());
        Ok(Self {
            cron: pattern.parse::<Cron>().map_err(|error| Refusal::rule(error.to_string()))?,
            fraction: SignedDuration::from_millis(time.millisecond().into()),
            zone: zone_named(zone)?,
        })
    }

    pub(super) fn cron(expression: &str, zone: &str) -> Result<Self, Refusal> {
        // As in Vixie cron, either day field is enough only if neither starts with a star.
        let needs_both = expression.split_whitespace().skip(2).step_by(2).any(|day| day.starts_with('*'));
        let parser =
            CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).dom_and_dow(needs_both);
        let cron = parser.build().parse(expression).map_err(|error| {
            let form = "minute hour day-of-month month day-of-week";
            Refusal::rule(format!("the cron expression is not `{form}`: {:.200}", error.to_string()))
        })?;
        Ok(Self { cron, fraction: SignedDuration::ZERO, zone: zone_named(zone)? })
    }

    pub(super) fn first_after(&self, time: Timestamp) -> Option<Timestamp> {
        let start = self.zone.to_datetime(time).checked_sub(SignedDuration::from_secs(1)).ok()?;
        self.walk(start, |local| self.cron.find_next_occurrence(local, false).ok()).find(|at| *at > time)
    }

    pub(super) fn last_until(&self, time: Timestamp) -> Option<Timestamp> {
        // After the clocks have gone back, a later local time may already have occurred.
        let start = self.zone.to_datetime(time).tomorrow().ok()?;
        self.walk(start, |local| self.cron.find_previous_occurrence(local, false).ok()).find(|at| *at <= time)
    }

    fn walk(
        &self,
        start: DateTime,
        step: impl Fn(&DateTime) -> Option<DateTime>,
    ) -> impl Iterator<Item = Timestamp> {
        let locals = std::iter::successors(step(&start), step).take(MAX_CANDIDATES);
        locals.filter_map(|local| first_instant(&self.zone, local.checked_add(self.fraction).ok()?))
    }
}
