//! Time zones, from the system's database.

use std::fs;
use std::path::Path;

use jiff::tz::TimeZone;

const DATABASE: &str = "/usr/share/zoneinfo";

pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    let path = name.split('/').try_fold(Path::new(DATABASE).to_owned(), |folder, part| {
        let mut entries = folder.read_dir().ok()?.flatten();
        Some(entries.find(|entry| entry.file_name().eq_ignore_ascii_case(part))?.path())
    })?;
    TimeZone::tzif(name, &fs::read(path).ok()?).ok()
}

pub(crate) fn system_zone_name() -> Option<String> {
    Some(fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned())
}
