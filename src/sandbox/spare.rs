//! Keeps one launcher ready for the next command, since loading this binary takes longer than a short command does.

use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;
use tokio::runtime::{self, Handle};

use super::system::IdleLauncher;

/// With the runtime that started it, which alone can read its pipes.
static SPARE: Mutex<Option<(runtime::Id, IdleLauncher)>> = Mutex::new(None);

/// The spare launcher, or else a new one.
pub(super) fn take() -> io::Result<IdleLauncher> {
    let spare = SPARE.lock().take_if(|(runtime, launcher)| {
        *runtime == Handle::current().id() && matches!(launcher.process.try_wait(), Ok(None))
    });
    spare.map_or_else(IdleLauncher::start, |(_, launcher)| Ok(launcher))
}

/// A failure is ignored here: the next command starts its own launcher, and reports the cause.
pub(super) fn replace() {
    *SPARE.lock() = IdleLauncher::start().ok().map(|launcher| (Handle::current().id(), launcher));
}

/// A path that starts this binary. On Linux it still does after an upgrade replaces the file.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
