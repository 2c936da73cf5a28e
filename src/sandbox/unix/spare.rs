//! Starts launchers. One is kept ready for the next command, since loading this binary takes longer than a short
//! command does.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use parking_lot::Mutex;
use tokio::process::{Child, Command};
use tokio::runtime::{self, Handle};

use super::LAUNCHER_ARG;

/// With the runtime that started it, which alone can read its pipes.
static SPARE: Mutex<Option<(runtime::Id, IdleLauncher)>> = Mutex::new(None);

/// A launcher that waits for its command. It exits if its socket closes first.
pub(super) struct IdleLauncher {
    pub process: Child,
    pub socket: UnixStream,
}

impl IdleLauncher {
    pub(super) fn take() -> io::Result<Self> {
        let spare = SPARE.lock().take_if(|(runtime, launcher)| {
            *runtime == Handle::current().id() && matches!(launcher.process.try_wait(), Ok(None))
        });
        spare.map_or_else(Self::start, |(_, launcher)| Ok(launcher))
    }

    /// A failure is ignored here: the next command starts its own launcher, and reports the cause.
    pub(super) fn start_spare() {
        *SPARE.lock() = Self::start().ok().map(|launcher| (Handle::current().id(), launcher));
    }

    fn start() -> io::Result<Self> {
        let (socket, launcher_end) = UnixStream::pair()?;
        let process = Command::new(own_executable()?)
            .arg0("qdsh")
            .arg(LAUNCHER_ARG)
            .env_clear()
            // A signal to qdsh's group, such as Ctrl-C, must leave the launcher alive to clean up.
            .process_group(0)
            .stdin(OwnedFd::from(launcher_end))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Self { process, socket })
    }
}

/// A path that starts this binary. On Linux it still does after an upgrade replaces the file.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
