//! Windows: a job object holds each process tree, and a restricted token confines it.

mod code_page;
mod command;
pub(super) mod confine;
mod handles;
mod job;
mod launcher;
mod pipe;
mod process;
mod program;
mod pty;
pub(crate) mod stdio;
pub(crate) mod terminal;
mod tree;

pub(crate) use code_page::{OutputDecoder, decode_output};
use command::{cannot_start, command_in_wrapper};
pub(crate) use confine::{confine_self, describe};
use handles::keep_stdio_private;
pub(crate) use job::end_with_qdsh;
pub(crate) use launcher::run_launcher;
pub(crate) use pipe::OutputPipe;
use process::ignore_console_events;
pub(crate) use process::{Interrupts, fit_width, new_runtime, own_command};
pub(crate) use program::find_program;
pub(crate) use pty::PtyControl;
pub(super) use tree::IdleLauncher;
pub(crate) use tree::{Stdin, Tree};
