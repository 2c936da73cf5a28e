//! What a command may touch, and how its process tree starts and ends.
//!
//! [`Launch::spawn`] starts this binary again as a launcher, which confines the command according to
//! a [`Policy`] and stays until the whole tree is gone. `docs/security.md` lists what is not restricted.

mod denial;
mod environment;
mod launcher;
mod lock;
mod open_files;
mod permissions;
mod policy;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
mod spare;
mod tree;
mod wire;
mod wrapper;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unsupported.rs")]
mod platform;

pub(crate) use denial::{DENIAL_SIGNATURE, denial_marker, looks_denied};
pub(crate) use environment::scrub;
pub(crate) use launcher::{LAUNCHER_ARG, run_launcher};
pub use lock::ProcessLock;
pub(crate) use open_files::{fit_width, raise_open_file_limit};
pub(crate) use permissions::{ApprovalPolicy, Permissions};
pub(crate) use platform::{confine_self, describe};
pub use policy::{Mode, Policy};
pub(crate) use policy::{resolve, workspace_at};
pub(crate) use spare::own_executable;
pub(crate) use tree::{Exit, Launch, Tree};
pub(crate) use wrapper::{WRAPPER_ARG, WRAPPER_FAILURE, run_wrapper, wrapper_argv};
