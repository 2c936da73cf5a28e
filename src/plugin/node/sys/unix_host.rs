//! Linux and macOS: the machine's load, the user, and this process's limits and signals.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use futures_util::StreamExt;
use futures_util::stream::{BoxStream, poll_fn};
use rustix::fs::Mode;
use tokio::signal::unix::SignalKind;

use super::{Load, Usage, User};

pub(crate) fn load() -> Load {
    let mut averages = [0.0; 3];
    // SAFETY: each call gets a buffer of the size that it is told or expects, and all zeros are a valid `timespec`.
    let (page, pages, uptime) = unsafe {
        let mut uptime: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut uptime);
        libc::getloadavg(averages.as_mut_ptr(), 3);
        (
            libc::sysconf(libc::_SC_PAGESIZE) as u64,
            libc::sysconf(libc::_SC_PHYS_PAGES) as u64,
            uptime.tv_sec as u64,
        )
    };
    Load {
        total_memory: pages.saturating_mul(page),
        free_memory: free_memory(page).unwrap_or(0),
        averages,
        uptime,
    }
}

#[cfg(not(target_os = "macos"))]
fn free_memory(_page: u64) -> Option<u64> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes: u64 = text.split_once("MemAvailable:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}

#[cfg(target_os = "macos")]
fn free_memory(page: u64) -> Option<u64> {
    let (mut pages, mut size) = (0_u32, size_of::<u32>());
    // SAFETY: `size` is the size of the buffer, and nothing is written to the system.
    let status = unsafe {
        libc::sysctlbyname(
            c"vm.page_free_count".as_ptr(),
            (&raw mut pages).cast(),
            &raw mut size,
            std::ptr::null_mut(),
            0,
        )
    };
    (status == 0).then(|| u64::from(pages) * page)
}

pub(crate) fn usage() -> Usage {
    // SAFETY: all zeros are a valid `rusage`, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    let micros = |time: libc::timeval| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64;
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Usage { user: micros(usage.ru_utime), system: micros(usage.ru_stime), rss: usage.ru_maxrss as u64 * unit }
}

pub(crate) fn user() -> io::Result<User> {
    let (mut strings, mut found) = (vec![0; 16 << 10], std::ptr::null_mut());
    // SAFETY: all zeros are a valid `passwd`. Its fields point into `strings`, and are copied while that lives.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(
            libc::geteuid(),
            &raw mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &raw mut found,
        );
        if found.is_null() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let [username, homedir, shell] = [entry.pw_name, entry.pw_dir, entry.pw_shell]
            .map(|text| CStr::from_ptr(text).to_string_lossy().into_owned());
        Ok(User { uid: entry.pw_uid.into(), gid: entry.pw_gid.into(), username, homedir, shell: Some(shell) })
    }
}

/// Gives the previous mask. The system has no call that only reads it.
pub(crate) fn umask(mask: Option<u32>) -> i64 {
    let previous = rustix::process::umask(Mode::from_bits_truncate(mask.unwrap_or(0o022) as _));
    if mask.is_none() {
        rustix::process::umask(previous);
    }
    previous.bits().into()
}

pub(crate) fn standard_input() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

pub(crate) fn listen(signal: i32) -> io::Result<BoxStream<'static, ()>> {
    let mut arrivals = tokio::signal::unix::signal(SignalKind::from_raw(signal))?;
    Ok(poll_fn(move |context| arrivals.poll_recv(context)).boxed())
}

/// Gives a signal its default action again.
pub(crate) fn reset_signal(signal: i32) {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub(crate) fn replace_process(command: &mut Command) -> io::Error {
    command.exec()
}
