//! Facts about this machine and this process, and the ending of other processes.

use std::env::consts::ARCH;
use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS, WAIT_OBJECT_0};
use windows_sys::Win32::System::SystemInformation::{
    ComputerNameDnsHostname, GetComputerNameExW, OSVERSIONINFOW,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

use super::check;
use super::errors::{EINVAL, ENOSYS, ESRCH};
use crate::plugin::node::sys::SystemNames;

pub(crate) const SIGNALS: &[(&str, i32)] = &[
    ("SIGHUP", 1),
    ("SIGINT", 2),
    ("SIGQUIT", 3),
    ("SIGILL", 4),
    ("SIGFPE", 8),
    ("SIGKILL", 9),
    ("SIGSEGV", 11),
    ("SIGTERM", 15),
    ("SIGBREAK", 21),
    ("SIGABRT", 22),
    ("SIGWINCH", 28),
];

/// SIGINT, SIGQUIT, SIGKILL and SIGTERM. Windows has no signals, so each ends the process at once.
const FATAL_SIGNALS: [i32; 4] = [2, 3, 9, 15];
const FIRST_WINDOWS_11_BUILD: u32 = 22000;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// Unlike `GetVersionExW`, this does not depend on the program's manifest.
    fn RtlGetVersion(version: *mut OSVERSIONINFOW) -> NTSTATUS;
    fn NtQueryInformationProcess(
        process: HANDLE,
        class: i32,
        information: *mut c_void,
        bytes: u32,
        written: *mut u32,
    ) -> NTSTATUS;
}

pub(crate) fn system_names() -> SystemNames {
    let mut version =
        OSVERSIONINFOW { dwOSVersionInfoSize: size_of::<OSVERSIONINFOW>() as u32, ..Default::default() };
    // SAFETY: the structure states its own size.
    unsafe { RtlGetVersion(&raw mut version) };
    let OSVERSIONINFOW { dwMajorVersion: major, dwMinorVersion: minor, dwBuildNumber: build, .. } = version;
    SystemNames {
        system: "Windows_NT".to_owned(),
        hostname: hostname().unwrap_or_default(),
        release: format!("{major}.{minor}.{build}"),
        version: format!("Windows {}", if build >= FIRST_WINDOWS_11_BUILD { 11 } else { major }),
        machine: if ARCH == "aarch64" { "arm64" } else { ARCH }.to_owned(),
    }
}

fn hostname() -> io::Result<String> {
    let mut name = [0; 256];
    let mut length = name.len() as u32;
    // SAFETY: `length` is the size of the buffer.
    check(unsafe { GetComputerNameExW(ComputerNameDnsHostname, name.as_mut_ptr(), &raw mut length) })?;
    Ok(String::from_utf16_lossy(&name[..length as usize]))
}

pub(crate) fn parent_id() -> u32 {
    // `PROCESS_BASIC_INFORMATION`, which is class 0: six words, of which the last is the parent's id.
    let mut basics = [0_usize; 6];
    let (buffer, bytes) = (basics.as_mut_ptr().cast(), size_of::<[usize; 6]>() as u32);
    // SAFETY: `bytes` is the size of the buffer, and the count written is optional.
    unsafe { NtQueryInformationProcess(GetCurrentProcess(), 0, buffer, bytes, std::ptr::null_mut()) };
    basics[5] as u32
}

pub(crate) fn user_and_group() -> Option<(u32, u32)> {
    None
}

/// Signal 0 only asks whether the process is running.
pub(crate) fn kill(pid: i32, signal: i32) -> io::Result<()> {
    let fail = |number| Err(io::Error::from_raw_os_error(number));
    if signal != 0 && !FATAL_SIGNALS.contains(&signal) {
        return fail(ENOSYS);
    }
    let pid = if pid == 0 { std::process::id() } else { pid.cast_unsigned() };
    // SAFETY: the call takes only integers.
    let handle = unsafe { OpenProcess(PROCESS_TERMINATE | PROCESS_SYNCHRONIZE, 0, pid) };
    if handle.is_null() {
        let error = io::Error::last_os_error();
        return if error.raw_os_error() == Some(EINVAL) { fail(ESRCH) } else { Err(error) };
    }
    // SAFETY: the handle is open, and nothing else owns it.
    let process = unsafe { OwnedHandle::from_raw_handle(handle) };
    // SAFETY: the handle stays open while `process` lives.
    let has_ended = || unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == WAIT_OBJECT_0;
    // SAFETY: as above.
    let terminate = || check(unsafe { TerminateProcess(process.as_raw_handle(), 1) });
    let sent = if signal == 0 { Ok(()) } else { terminate() };
    // A process can still be opened after it has ended, for as long as anyone holds a handle to it.
    if (signal == 0 || sent.is_err()) && has_ended() { fail(ESRCH) } else { sent }
}
