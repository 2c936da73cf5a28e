//! Pseudo-terminals. qdsh keeps the master, and sends the launcher the other side as the command's stdin.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process_group};
use rustix::termios::{LocalModes, tcgetattr, tcgetpgrp, ttyname};

use crate::sandbox::{Activity, Launch, Pty, PtySignal, PtySize, platform};

/// The kernel drops the rest of a longer line, unless the program reads key by key.
const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

impl Launch {
    /// Like [`spawn`](Self::spawn), with a new terminal as the command's three streams and its controlling terminal.
    pub(crate) fn spawn_on_pty(self, size: PtySize) -> io::Result<Pty> {
        let (master, device) = pty_process::open().map_err(into_io_error)?;
        master.resize(pty_process::Size::new(size.rows, size.columns)).map_err(into_io_error)?;
        let path = ttyname(&device, Vec::new())?.to_string_lossy().into_owned();
        let control = PtyControl { master: master.as_fd().try_clone_to_owned()?, path };
        let tree = self.start(Some(device.as_fd()), Some(control.path.clone().into()), Duration::ZERO)?;
        let (output, input) = master.into_split();
        Ok(Pty { tree, input: Box::new(input), output: Box::new(output), control })
    }
}

/// Keeps the error's number, by which a limit of the machine is recognised.
fn into_io_error(error: pty_process::Error) -> io::Error {
    match error {
        pty_process::Error::Io(error) => error,
        pty_process::Error::Rustix(number) => number.into(),
        other => io::Error::other(other.to_string()),
    }
}

/// Makes `terminal` the command's streams and controlling terminal. Call it after the `pre_exec` that starts a session.
pub(super) fn attach(command: &mut Command, terminal: OwnedFd) -> io::Result<()> {
    command.stdout(terminal.try_clone()?).stderr(terminal.try_clone()?).stdin(terminal);
    let take_control = || {
        // Whatever started qdsh may have had these ignored, and the terminal's keys would then do nothing.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP] {
            // SAFETY: restoring the default installs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: `signal` and `ioctl` are async-signal-safe.
    unsafe { command.pre_exec(take_control) };
    Ok(())
}

/// Inspects and signals the processes on a terminal.
pub(crate) struct PtyControl {
    master: OwnedFd,
    path: String,
}

impl PtyControl {
    /// The process group that gets what is typed.
    pub(crate) fn foreground(&self) -> Option<i32> {
        tcgetpgrp(&self.master).ok().map(Pid::as_raw_pid)
    }

    pub(crate) fn signal(&self, group: i32, signal: PtySignal) -> io::Result<()> {
        let signal = match signal {
            PtySignal::Sigint => Signal::INT,
            PtySignal::Sigterm => Signal::TERM,
            PtySignal::Sigkill => Signal::KILL,
            PtySignal::Sigtstp => Signal::TSTP,
            PtySignal::Sighup => Signal::HUP,
        };
        Ok(kill_process_group(Pid::from_raw(group).ok_or(io::ErrorKind::InvalidInput)?, signal)?)
    }

    /// It reads files, so it may block.
    pub(crate) fn activity(&self) -> Activity {
        tcgetpgrp(&self.master).map_or(Activity::Unknown, |group| platform::activity(group, &self.path))
    }

    /// The most bytes that a line of input may have at present.
    pub(crate) fn longest_line(&self) -> Option<usize> {
        tcgetattr(&self.master).ok()?.local_modes.contains(LocalModes::ICANON).then_some(LONGEST_LINE)
    }
}
