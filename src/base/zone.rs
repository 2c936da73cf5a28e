//! Time zones.

use jiff::tz::TimeZone;

use super::os;
pub(crate) use super::os::system_zone_name as system_name;

/// Looks up a time zone by name, ignoring letter case.
pub(crate) fn named(name: &str) -> Option<TimeZone> {
    if name.eq_ignore_ascii_case("UTC") { Some(TimeZone::UTC) } else { os::zone_named(name) }
}
