//! qdsh's own process: its runtime, its console's events, and the copies of itself that it starts.

use std::io;

use tokio::process::Command;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::TRUE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;
use windows_sys::core::BOOL;

use super::handles::keep_stdio_private;
use super::stdio::enable_escape_sequences;
use crate::base::Warnings;
use crate::sandbox::own_executable;

/// Each pipe of a running command occupies a thread. With tokio's 512, a wide workflow would leave none for files.
const MAX_BLOCKING_THREADS: usize = 16 << 10;

/// A single-threaded runtime, in a process that is ready to run many commands at once.
pub(crate) fn new_runtime() -> io::Result<Runtime> {
    keep_stdio_private();
    enable_escape_sequences();
    Builder::new_current_thread().enable_all().max_blocking_threads(MAX_BLOCKING_THREADS).build()
}

/// Always `wanted`: a process may hold millions of handles.
pub(crate) fn fit_width(wanted: usize, _: &Warnings) -> usize {
    wanted
}

/// The console events that ask qdsh to end. After its window is closed, Windows gives it about five seconds.
pub(crate) struct Interrupts(CtrlC, CtrlBreak, CtrlClose);

impl Interrupts {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    pub(crate) async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
            _ = self.2.recv() => {}
        }
    }
}

/// For a process that shares a command's console, and has to outlast a Ctrl-C that is sent there.
pub(super) fn ignore_console_events() {
    extern "system" fn handled(_event: u32) -> BOOL {
        TRUE
    }
    // SAFETY: the handler does nothing. Unlike the flag that ignores Ctrl-C, it is not inherited.
    unsafe { SetConsoleCtrlHandler(Some(handled), TRUE) };
}

/// This binary in `role`, with next to no environment. It has no console, so Ctrl-C does not reach it.
pub(crate) fn own_command(role: &str) -> io::Result<Command> {
    let mut command = Command::new(own_executable()?);
    command.arg(role).env_clear().creation_flags(DETACHED_PROCESS);
    if let Some(windows) = std::env::var_os("SystemRoot") {
        // System libraries need the variable. A process's current folder cannot be removed, so it is not the user's.
        command.env("SystemRoot", &windows).current_dir(&windows);
    }
    Ok(command)
}
