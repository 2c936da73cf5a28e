//! Windows, where Node imitates the calls of Unix and has numbers of its own.

mod errors;
mod files;
mod machine;
mod stat;

pub(crate) use errors::*;
pub(crate) use files::*;
pub(crate) use machine::*;
pub(crate) use stat::*;

/// Turns the result of a call that returns false on failure into an error.
fn check(succeeded: windows_sys::core::BOOL) -> std::io::Result<()> {
    if succeeded == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
