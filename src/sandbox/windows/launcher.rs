//! The process between qdsh and a command. It ends the command's tree when its stdin closes, which happens however
//! qdsh dies. If the launcher is killed too, its job object does that.

use std::fs::File;
use std::io;
use std::process::{ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::command::{Spec, cannot_start};
use super::handles::{self, keep_stdio_private};
use super::job::Descendants;
use super::process::ignore_console_events;
use super::pty;
use crate::sandbox::report::Report;
use crate::sandbox::{Exit, PtySize, lock};

/// A command that qdsh ended counts as ended by `SIGTERM`, as it does on Unix and in Node.
const TERMINATED: Exit = Exit { code: None, signal: Some(15) };

/// The line of JSON that a launcher reads from its stdin. The numbers are handles that qdsh has given it.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub spec: Spec,
    /// With it, the command gets a pseudo-console, and `stdin` is typed there.
    pub console: Option<PtySize>,
    pub stdin: Option<usize>,
    pub reports: usize,
}

/// Runs the command that arrives on stdin.
pub(crate) fn run_launcher() -> ExitCode {
    keep_stdio_private();
    ignore_console_events();
    hide_error_dialogs();
    let request = io::stdin().lines().next().and_then(|line| serde_json::from_str(&line.ok()?).ok());
    let Some(Request { spec, console, stdin, reports }) = request else { return ExitCode::FAILURE };
    // SAFETY: qdsh gave this process each of these handles, and they are taken only here.
    let (stdin, reports) = unsafe { (stdin.map(|it| handles::take(it)), File::from(handles::take(reports))) };
    let exit = supervise(&spec, console, stdin.map(File::from), &reports);
    let report = exit.map_or_else(Report::of_error, Report::Exited);
    report.send(&reports).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn supervise(spec: &Spec, console: Option<PtySize>, stdin: Option<File>, reports: &File) -> io::Result<Exit> {
    let _lock = spec.lock.as_ref().map(|path| lock::hold(path.as_ref())).transpose()?;
    let descendants = Descendants::track()?;
    let exit = match (console, stdin) {
        (Some(size), Some(input)) => pty::run(&spec.command()?, size, input, reports),
        (_, stdin) => run_on_pipes(spec, stdin.map_or_else(Stdio::null, Stdio::from), reports),
    };
    descendants.kill();
    exit
}

fn run_on_pipes(spec: &Spec, stdin: Stdio, reports: &File) -> io::Result<Exit> {
    let mut leader =
        spec.command()?.stdin(stdin).spawn().map_err(|error| cannot_start(spec.program(), error))?;
    // If qdsh has exited, stdin is closed too.
    let _ = Report::Started { pid: leader.id().cast_signed() }.send(reports);
    exit_or_close(spec.delay, move || leader.wait().map(|status| status.code()))
}

/// Waits until `wait` gives the command's exit code, or until `delay` after stdin closes.
pub(super) fn exit_or_close(
    delay: Duration,
    wait: impl FnOnce() -> io::Result<Option<i32>> + Send + 'static,
) -> io::Result<Exit> {
    let (exited, first) = mpsc::channel();
    let closed = exited.clone();
    thread::Builder::new().spawn(move || exited.send(wait().map(|code| Exit { code, signal: None })))?;
    thread::Builder::new().spawn(move || {
        // A read error, like EOF, means that qdsh has closed its end.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        thread::sleep(delay);
        closed.send(Ok(TERMINATED))
    })?;
    first.recv().map_err(io::Error::other)?
}

/// A program that crashes or lacks a DLL would otherwise wait for a click. Children inherit the setting.
fn hide_error_dialogs() {
    const FAIL_CRITICAL_ERRORS: u32 = 0x1;
    const NO_FAULT_DIALOG: u32 = 0x2;
    const NO_OPEN_FILE_DIALOG: u32 = 0x8000;
    // windows-sys has this only with its large module for debuggers.
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn SetErrorMode(mode: u32) -> u32;
    }
    SetErrorMode(FAIL_CRITICAL_ERRORS | NO_FAULT_DIALOG | NO_OPEN_FILE_DIALOG);
}
