//! Paths and files, where operating systems differ.

mod compare;
mod files;
mod names;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use std::env::home_dir;

pub(crate) use compare::{IGNORES_CASE, below, is_within, name_starts_with, path_key, same_path, var_name};
pub(crate) use files::{
    DRAFT_GLOB, FileInfo, create_folder_with, persist, private_draft, remove_locked, rename, temp_folder,
    with_write_access,
};
pub(crate) use names::{check_name, check_names, slashed, typed, with_drive};
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
}

pub(crate) const SYSTEM: System = if cfg!(windows) {
    System::Windows
} else if cfg!(target_os = "macos") {
    System::MacOs
} else {
    System::Linux
};

pub(crate) const WINDOWS: bool = matches!(SYSTEM, System::Windows);

/// The setting that leaves git with no hooks. On Windows, both `\dev\null` and `NUL` can be made into folders.
pub(crate) const NO_GIT_HOOKS: &str =
    if WINDOWS { "core.hooksPath=<none>" } else { "core.hooksPath=/dev/null" };

/// Something that the machine has run out of.
pub(crate) struct Shortage {
    pub cause: &'static str,
    pub fix: &'static str,
}
