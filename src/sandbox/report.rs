//! What a launcher tells qdsh, as one line of JSON at a time.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};

use serde::{Deserialize, Serialize};

use super::Exit;
use crate::base::Failure;

/// qdsh reads the last report only after the launcher exits, so it has to fit the channel's buffer.
const MAX_REASON_CHARS: usize = 1000;

/// A status message from the launcher. The last one is sent once the command's whole tree is gone.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Report {
    Started { pid: i32 },
    Exited(Exit),
    Failed { program_missing: bool, denied: bool, reason: String },
    MachineLimit { errno: i32 },
}

impl Report {
    pub fn of_error(error: io::Error) -> Self {
        match error.raw_os_error() {
            Some(errno) if is_machine_limit(&error) => Self::MachineLimit { errno },
            _ => Self::Failed {
                program_missing: error.kind() == ErrorKind::NotFound,
                denied: error.kind() == ErrorKind::PermissionDenied,
                reason: error.to_string().chars().take(MAX_REASON_CHARS).collect(),
            },
        }
    }

    pub fn send(&self, mut channel: impl Write) -> io::Result<()> {
        channel.write_all((serde_json::to_string(self)? + "\n").as_bytes())
    }
}

/// Such an error has to reach qdsh with its number, so it must not be reworded.
pub(super) fn is_machine_limit(error: &io::Error) -> bool {
    Failure::machine_limit_on_spawn(error).is_some()
}

/// The reports that qdsh has read from one launcher.
#[derive(Debug, Default)]
pub(super) struct Reports(Vec<u8>);

impl Reports {
    /// Blocks until there is a first report, and gives the command's id.
    pub fn started(&mut self, mut channel: impl Read) -> io::Result<i32> {
        let mut byte = [0];
        while !self.0.contains(&b'\n') && channel.read_exact(&mut byte).is_ok() {
            self.0.extend(byte);
        }
        match self.all().next() {
            Some(Report::Started { pid }) => Ok(pid),
            other => Err(failure(other, "before it started")),
        }
    }

    /// Call it once the launcher has exited.
    pub fn last(&mut self, mut channel: impl Read) -> Option<Report> {
        // All that the launcher wrote is in the buffer, however this read ends.
        let _ = channel.read_to_end(&mut self.0);
        self.all().last()
    }

    fn all(&self) -> impl Iterator<Item = Report> {
        self.0.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }
}

/// The error for a launcher whose last word was `report`, and that ended as `how` says.
pub(super) fn failure(report: Option<Report>, how: impl Display) -> io::Error {
    match report {
        Some(Report::Failed { program_missing: true, reason, .. }) => {
            io::Error::new(ErrorKind::NotFound, reason)
        }
        Some(Report::Failed { denied: true, reason, .. }) => {
            io::Error::new(ErrorKind::PermissionDenied, reason)
        }
        Some(Report::Failed { reason, .. }) => io::Error::other(reason),
        Some(Report::MachineLimit { errno }) => io::Error::from_raw_os_error(errno),
        _ => io::Error::other(format!("the command's launcher ended early ({how})")),
    }
}
