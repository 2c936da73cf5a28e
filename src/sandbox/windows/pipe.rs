//! Anonymous pipes.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::ptr;
use std::time::Duration;

use tokio::process::ChildStdout;
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

use super::handles::check;

/// As on Linux. The 4 KB of [`io::pipe`] hold neither an environment nor the longest report.
const BUFFER_BYTES: u32 = 64 << 10;
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// The reading and the writing end of a new pipe. No child inherits them.
pub(super) fn pipe() -> io::Result<(File, File)> {
    let (mut reader, mut writer) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: both are valid places for a handle.
    check(unsafe { CreatePipe(&mut reader, &mut writer, ptr::null(), BUFFER_BYTES) })?;
    // SAFETY: the handles are new, so nothing else owns them.
    Ok(unsafe { (File::from_raw_handle(reader), File::from_raw_handle(writer)) })
}

/// A pipe that one task reads all the time, and that another can empty at any moment without losing order.
///
/// It is polled, because a read that waits on another thread would hold bytes that `drain` cannot see.
pub(crate) struct OutputPipe(File);

impl OutputPipe {
    pub(crate) fn new(stdout: ChildStdout) -> io::Result<Self> {
        Ok(Self(stdout.into_owned_handle()?.into()))
    }

    /// Gives `sink` all that arrives, until the stream ends.
    pub(crate) async fn pump(&self, sink: impl Fn(&[u8])) -> io::Result<()> {
        let mut pause = Duration::ZERO;
        while let Some(bytes) = self.read_buffered()? {
            if bytes.is_empty() {
                pause = (pause + Duration::from_millis(1)).min(LONGEST_PAUSE);
                tokio::time::sleep(pause).await;
            } else {
                sink(&bytes);
                pause = Duration::ZERO;
                tokio::task::yield_now().await;
            }
        }
        Ok(())
    }

    /// Gives `sink` only what is in the pipe now, since a background process may never stop writing.
    pub(crate) fn drain(&self, sink: impl Fn(&[u8])) -> io::Result<()> {
        sink(&self.read_buffered()?.unwrap_or_default());
        Ok(())
    }

    /// `None` at the end of the stream.
    fn read_buffered(&self) -> io::Result<Option<Vec<u8>>> {
        let (pipe, mut buffered) = (self.0.as_raw_handle(), 0);
        // SAFETY: the pipe is open, and only the count is asked for.
        let peeked = check(unsafe {
            PeekNamedPipe(pipe, ptr::null_mut(), 0, ptr::null_mut(), &mut buffered, ptr::null_mut())
        });
        match peeked {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(None),
            other => other?,
        }
        let mut bytes = vec![0; buffered as usize];
        (&self.0).read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }
}
