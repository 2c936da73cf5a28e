//! What a launcher has to do on macOS, which lacks a subreaper and an atomic close-on-exec.

use std::ffi::c_int;
use std::time::{Duration, Instant};
use std::{fs, ptr, thread};

use rustix::process::{Pid, Signal, getsid, kill_process};

/// How long killed processes get to go. One that is stuck in the kernel must not hold up qdsh.
const PATIENCE: Duration = Duration::from_secs(5);

/// A pipe or socket is marked close-on-exec only after it is made, so a launcher that another thread starts in
/// between inherits it, and its reader would never see the end. Call this before any file is opened.
pub(super) fn close_inherited() {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: nothing in this process owns a descriptor yet. The listing's own is closed, which gives `EBADF`.
        unsafe { libc::close(descriptor) };
    }
}

/// Kills what is left in the session of `leader`, such as a shell's jobs, and waits until it is gone.
/// A process that has started a session of its own cannot be found.
pub(super) fn end_session(leader: Pid) {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        // A zombie has no session, so it is not counted.
        let members = all_processes().filter(|pid| getsid(Some(*pid)) == Ok(leader));
        if members.filter(|pid| kill_process(*pid, Signal::KILL).is_ok()).count() == 0 {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn all_processes() -> impl Iterator<Item = Pid> {
    // SAFETY: without a buffer, the call only counts.
    let count = unsafe { libc::proc_listallpids(ptr::null_mut(), 0) };
    // There is room for those that start meanwhile. The places that stay zero are no ids.
    let mut pids: Vec<c_int> = vec![0; count.max(0) as usize * 2];
    // SAFETY: the size is that of the buffer, in bytes.
    unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int) };
    pids.into_iter().filter_map(Pid::from_raw)
}
