//! Unix: a launcher leads each command's process group, and ends it when its socket closes.

pub(super) mod confine;
mod launcher;
mod open_files;
mod spare;
mod tree;

pub(crate) use launcher::{LAUNCHER_ARG, run_launcher};
pub(crate) use open_files::{fit_width, raise_open_file_limit};
pub(crate) use spare::own_executable;
pub(crate) use tree::{Exit, Launch, Tree};
