//! Pseudo-consoles (ConPTY). The launcher owns the console, so that the command starts inside its job object, and
//! relays between the console and its own pipes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use portable_pty::{CommandBuilder, PtyPair, native_pty_system};
use windows_sys::Win32::Foundation::FALSE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::{LOAD_LIBRARY_SEARCH_SYSTEM32, SetDefaultDllDirectories};

use super::command::Spec;
use super::handles::check;
use super::launcher::exit_or_close;
use super::tree::Tree;
use crate::sandbox::report::Report;
use crate::sandbox::{Activity, Exit, Launch, Pty, PtySignal, PtySize};

/// How long a closing console has to write its last output.
const MAX_DRAIN: Duration = Duration::from_secs(1);

impl Launch {
    /// Like [`spawn`](Self::spawn), with a new pseudo-console as the command's console.
    pub(crate) fn spawn_on_pty(self, size: PtySize) -> io::Result<Pty> {
        let mut tree = Tree::start(Spec::new(self, false)?, true, Some(size))?;
        let (Some(input), Some(output)) = (tree.stdin.take(), tree.stdout.take()) else {
            return Err(io::Error::other("the launcher has no pipes"));
        };
        Ok(Pty { tree, input: Box::new(input), output: Box::new(output), control: PtyControl {} })
    }
}

/// A console has no foreground group, and tells nothing of its processes.
pub(crate) struct PtyControl {}

impl PtyControl {
    pub(crate) fn foreground(&self) -> Option<i32> {
        None
    }

    pub(crate) fn signal(&self, _: i32, _: PtySignal) -> io::Result<()> {
        Err(io::Error::new(ErrorKind::Unsupported, "Windows has only SIGINT, which is Ctrl-C"))
    }

    pub(crate) fn activity(&self) -> Activity {
        Activity::Unknown
    }

    pub(crate) fn longest_line(&self) -> Option<usize> {
        None
    }
}

/// The launcher's side. Runs `command` until it exits or qdsh goes away.
pub(super) fn run(command: &Command, size: PtySize, input: File, reports: &File) -> io::Result<Exit> {
    // portable-pty prefers a `conpty.dll` beside the program, where a confined command may be able to put one.
    // SAFETY: the call takes only a flag.
    check(unsafe { SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32) })?;
    // Whatever started qdsh may have turned Ctrl-C off, which the command would inherit.
    // SAFETY: with no handler, the call only clears that flag.
    unsafe { SetConsoleCtrlHandler(None, FALSE) };

    let size = portable_pty::PtySize { rows: size.rows, cols: size.columns, ..Default::default() };
    let PtyPair { master, slave } = native_pty_system().openpty(size).map_err(io::Error::other)?;
    let output = master.try_clone_reader().map_err(io::Error::other)?;
    let keys = master.take_writer().map_err(io::Error::other)?;
    // A new console asks where the cursor is, and starts nothing until qdsh has answered.
    let (drained, when_drained) = mpsc::channel();
    thread::Builder::new().spawn(move || relay(input, keys))?;
    thread::Builder::new().spawn(move || drained.send(relay(output, io::stdout())))?;

    let mut leader = slave.spawn_command(builder(command)).map_err(io::Error::other)?;
    // If qdsh has exited, stdin is closed too.
    let _ = Report::Started { pid: leader.process_id().unwrap_or_default().cast_signed() }.send(reports);
    let exit = exit_or_close(Duration::ZERO, move || {
        leader.wait().map(|status| Some(status.exit_code().cast_signed()))
    });
    // Closing the console waits for its processes, which may never go by themselves.
    thread::Builder::new().spawn(move || drop((slave, master)))?;
    let _ = when_drained.recv_timeout(MAX_DRAIN);
    exit
}

fn builder(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.env_clear();
    for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
        builder.env(name, value);
    }
    if let Some(folder) = command.get_current_dir() {
        builder.cwd(folder);
    }
    builder
}

/// Unlike `io::copy`, it flushes, since a prompt has no line break.
fn relay(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            read => to.write_all(&buffer[..read]).and_then(|()| to.flush())?,
        }
    }
}
