//! Time zones, from the system's database.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::Text;

const DATABASE: &str = "/usr/share/zoneinfo";

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    let zones = RefCell::new(HashMap::new());
    let offset = move |Text(name), ms: f64| {
        let time = Timestamp::from_millisecond(ms as i64).ok()?;
        let mut zones = zones.borrow_mut();
        Some(zones.entry(name).or_insert_with_key(|name| read(name)).as_ref()?.to_offset(time).seconds())
    };
    native.set("zoneOffset", Func::from(offset))?;
    native.set("systemZone", Func::from(system_zone))
}

/// Names are alike in any letter case.
fn read(name: &str) -> Option<TimeZone> {
    if name.eq_ignore_ascii_case("UTC") {
        return Some(TimeZone::UTC);
    }
    let path = name.split('/').try_fold(Path::new(DATABASE).to_owned(), |folder, part| {
        Some(
            folder
                .read_dir()
                .ok()?
                .flatten()
                .find(|entry| entry.file_name().eq_ignore_ascii_case(part))?
                .path(),
        )
    })?;
    TimeZone::tzif(name, &fs::read(path).ok()?).ok()
}

fn system_zone() -> Option<String> {
    Some(fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned())
}
