//! The process between qdsh and a command. It ends the command's tree when its socket closes,
//! which happens however qdsh dies.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::net::{RecvFlags, recv};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, setsid, wait};

use super::wire::{self, Spec};
use super::{open_files, pty};
use crate::sandbox::report::{Report, is_machine_limit};
use crate::sandbox::{Exit, lock, platform};

/// Runs the command that arrives on stdin. Call it before any thread is started.
pub(crate) fn run_launcher() -> ExitCode {
    #[cfg(target_os = "macos")]
    super::macos::close_inherited();
    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else {
        return ExitCode::FAILURE;
    };
    let report = supervise(&socket).map_or_else(Report::of_error, Report::Exited);
    report.send(&socket).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn supervise(socket: &UnixStream) -> io::Result<Exit> {
    let (spec, stdin) = wire::receive(socket)?;
    let socket = socket.try_clone()?;
    let lock = spec.lock.as_ref().map(|path| lock::hold(path.as_ref())).transpose()?;
    // Whoever waits for the lock may have found it free already, and would not expect the command.
    if lock.is_some() && is_closed(&socket) {
        return Ok(Exit { code: None, signal: Some(libc::SIGTERM) });
    }
    platform::adopt_orphans()?;
    let leader = start(&spec, stdin)?;
    ignore_termination_signals();
    // If qdsh has exited, the watcher thread below sees the closed socket.
    let _ = Report::Started { pid: leader.as_raw_pid() }.send(&socket);
    // An interactive shell ignores `SIGTERM`, and passes `SIGHUP` on to its jobs.
    let request = if spec.terminal.is_some() { Signal::HUP } else { Signal::TERM };
    let exit = thread::Builder::new()
        .spawn(move || end_on_close(socket, leader, request, spec.delay, spec.grace))
        .and_then(|_watcher| reap_until(leader));
    signal_group(leader, Signal::KILL);
    platform::kill_orphans();
    #[cfg(target_os = "macos")]
    super::macos::end_session(leader);
    exit
}

fn is_closed(socket: &UnixStream) -> bool {
    matches!(recv(socket, &mut [0_u8; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT), Ok((0, _)))
}

/// Starts the command as the leader of a new session, and so of a group that it cannot leave.
fn start(spec: &Spec, stdin: Option<OwnedFd>) -> io::Result<Pid> {
    std::env::set_current_dir(&spec.cwd)
        .map_err(|error| io::Error::other(format!("cannot enter {}: {error}", spec.cwd.display())))?;
    let mut command = match &spec.confinement {
        Some(confinement) => platform::confined_command(spec, confinement)?,
        None => Command::new(&spec.program),
    };
    command.args(&spec.args).env_clear().envs(spec.env.iter().cloned());
    if let Some(files) = spec.open_files {
        open_files::set_limit(files);
    }
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    match stdin {
        Some(terminal) if spec.terminal.is_some() => pty::attach(&mut command, terminal)?,
        pipe => _ = command.stdin(pipe.map_or_else(Stdio::null, Stdio::from)),
    }
    command.spawn().map(|child| Pid::from_child(&child)).map_err(|error| {
        if is_machine_limit(&error) {
            return error;
        }
        io::Error::new(error.kind(), format!("cannot start {}: {error}", spec.program.display()))
    })
}

/// A signal sent to every qdsh process must not kill the launcher, which has to clean up. Call this after the
/// command has started, or it would inherit the ignored signals.
fn ignore_termination_signals() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

/// Reaps adopted orphans as they exit, until the leader does.
fn reap_until(leader: Pid) -> io::Result<Exit> {
    loop {
        if let Some((pid, status)) = retry_on_intr(|| wait(WaitOptions::empty()))?
            && pid == leader
        {
            return Ok(Exit { code: status.exit_status(), signal: status.terminating_signal() });
        }
    }
}

/// The launcher exits as soon as the leader does, which cuts both waits short.
fn end_on_close(mut socket: UnixStream, leader: Pid, request: Signal, delay: Duration, grace: Duration) {
    // A read error, like EOF, means that qdsh has closed its end.
    let _ = io::copy(&mut socket, &mut io::sink());
    thread::sleep(delay);
    signal_group(leader, request);
    thread::sleep(grace);
    signal_group(leader, Signal::KILL);
}

fn signal_group(leader: Pid, signal: Signal) {
    // The group may be empty already, or hold only zombies, for which macOS gives `EPERM`.
    let _ = kill_process_group(leader, signal);
}
