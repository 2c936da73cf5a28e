//! Paths and files on Windows.

mod acl;
mod cpu;
mod draft;
mod errors;
mod files;
mod locks;
mod paths;

use std::io;

pub(crate) use acl::{create_private, create_private_folder, others_can_read};
pub(crate) use cpu::cpu_time;
pub(crate) use draft::{Draft, open_resolved, why_read_only};
pub(crate) use errors::{patiently, shortage, shortage as shortage_on_spawn};
pub(crate) use files::{
    create_public, disk_usage, is_executable, is_writable, link_folder, make_writable, read_exact_at,
    remove_link,
};
use jiff::tz::TimeZone;
pub(crate) use locks::{lock, lock_folder, try_lock, try_lock_shared, unlock};
pub(crate) use paths::{canonicalize, current_dir, path_bytes, path_from_bytes, plain};
use windows_sys::core::BOOL;

/// Windows has no files of time zones, so they are in the binary.
pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown())
}

pub(crate) fn system_zone_name() -> Option<String> {
    Some(TimeZone::try_system().ok()?.iana_name()?.to_owned())
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
