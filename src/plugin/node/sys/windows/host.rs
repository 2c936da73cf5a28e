//! The machine's load, the user, and this process's resources and console events.

use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;
use std::process::Command;

use futures_util::StreamExt;
use futures_util::stream::{BoxStream, pending, poll_fn};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{FILETIME, HANDLE};
use windows_sys::Win32::System::SystemInformation::{GetTickCount64, GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};
use windows_sys::core::BOOL;

use crate::plugin::node::sys::{Load, Usage, User};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn K32GetProcessMemoryInfo(process: HANDLE, counters: *mut usize, bytes: u32) -> BOOL;
}

/// Windows keeps no load average.
pub(crate) fn load() -> Load {
    let mut memory = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure states its own size.
    let millis = unsafe {
        GlobalMemoryStatusEx(&raw mut memory);
        GetTickCount64()
    };
    Load {
        total_memory: memory.ullTotalPhys,
        free_memory: memory.ullAvailPhys,
        averages: [0.0; 3],
        uptime: millis / 1000,
    }
}

pub(crate) fn usage() -> Usage {
    let [mut created, mut ended, mut system, mut user] = [FILETIME::default(); 4];
    // `PROCESS_MEMORY_COUNTERS`: nine words, of which the second is the peak of the working set.
    let mut counters = [0_usize; 9];
    // SAFETY: every pointer is to a local of the size that the call expects or is told.
    unsafe {
        GetProcessTimes(
            GetCurrentProcess(),
            &raw mut created,
            &raw mut ended,
            &raw mut system,
            &raw mut user,
        );
        K32GetProcessMemoryInfo(GetCurrentProcess(), counters.as_mut_ptr(), size_of::<[usize; 9]>() as u32);
    }
    let micros =
        |time: FILETIME| ((u64::from(time.dwHighDateTime) << 32) | u64::from(time.dwLowDateTime)) / 10;
    Usage { user: micros(user), system: micros(system), rss: counters[1] as u64 }
}

pub(crate) fn user() -> io::Result<User> {
    let username = std::env::var("USERNAME").map_err(|_| io::Error::from(io::ErrorKind::NotFound))?;
    let homedir = std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned();
    Ok(User { uid: -1, gid: -1, username, homedir, shell: None })
}

/// Files on Windows have no mode for a mask to narrow.
pub(crate) fn umask(_mask: Option<u32>) -> i64 {
    0
}

pub(crate) fn standard_input() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

/// Three console events stand for SIGHUP, SIGINT and SIGBREAK. No other signal ever arrives.
pub(crate) fn listen(signal: i32) -> io::Result<BoxStream<'static, ()>> {
    match signal {
        1 => ctrl_close().map(|mut events| poll_fn(move |context| events.poll_recv(context)).boxed()),
        2 => ctrl_c().map(|mut events| poll_fn(move |context| events.poll_recv(context)).boxed()),
        21 => ctrl_break().map(|mut events| poll_fn(move |context| events.poll_recv(context)).boxed()),
        _ => Ok(pending().boxed()),
    }
}

/// There is nothing to undo: `kill` ends a process whether it listens or not.
pub(crate) fn reset_signal(_signal: i32) {}

/// Windows cannot replace a process, so this one waits and passes the exit code on.
pub(crate) fn replace_process(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
