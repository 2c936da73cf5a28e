//! Unix: a launcher leads each command's process group, and ends it when its socket closes.

pub(super) mod confine;
mod launcher;
#[cfg(target_os = "macos")]
mod macos;
mod open_files;
mod output;
mod process;
mod pty;
pub(crate) mod stdio;
pub(crate) mod terminal;
mod tree;
pub(super) mod wire;

pub(crate) use launcher::run_launcher;
pub(crate) use open_files::fit_width;
pub(crate) use output::{OutputDecoder, OutputPipe, decode_output};
pub(crate) use process::{Interrupts, end_with_qdsh, find_program, new_runtime, own_command};
pub(crate) use pty::PtyControl;
pub(super) use tree::IdleLauncher;
pub(crate) use tree::{Stdin, Tree};
