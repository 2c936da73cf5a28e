//! What a command may touch, and how its process tree starts and ends.
//!
//! [`Launch::spawn`] starts this binary again as a launcher, which confines the command according to
//! a [`Policy`] and stays until the whole tree is gone. `docs/security.md` lists what is not restricted.

#[cfg(unix)]
mod confinement;
mod denial;
mod environment;
mod launch;
mod lock;
mod permissions;
mod policy;
mod probe;
mod proof;
mod pty;
mod report;
#[cfg(any(target_os = "macos", all(unix, test)))]
#[path = "macos/seatbelt.rs"]
mod seatbelt;
mod spare;
mod wrapper;

// `system` runs process trees, and `platform` confines them. On Windows they are one module.
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

#[cfg(unix)]
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unix/unsupported.rs")]
mod platform;
#[cfg(windows)]
use system as platform;
#[cfg(unix)]
use system::wire;

pub(crate) use denial::{DENIAL_SIGNATURES, denial_marker, looks_denied};
pub(crate) use environment::scrub;
pub(crate) use launch::{Exit, LAUNCHER_ARG, Launch};
pub use lock::ProcessLock;
pub(crate) use permissions::{ApprovalPolicy, Permissions};
pub(crate) use platform::confine_self;
pub use policy::{Mode, Policy};
pub(crate) use policy::{TEMP_VARIABLES, resolve, workspace_at};
pub(crate) use probe::{PROBE_ARG, run_probe};
pub(crate) use proof::{describe, missing, require};
pub(crate) use pty::{Activity, Pty, PtySignal, PtySize};
pub(crate) use spare::own_executable;
pub(crate) use system::{
    Interrupts, OutputDecoder, OutputPipe, PtyControl, Stdin, Tree, decode_output, end_with_qdsh,
    find_program, fit_width, new_runtime, own_command, run_launcher, stdio, terminal,
};
pub(crate) use wrapper::{WRAPPER_ARG, WRAPPER_FAILURE, run_wrapper, wrapper_argv};
