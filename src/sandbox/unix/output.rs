//! A command's output, which on Unix is taken to be UTF-8.

use std::borrow::Cow;
use std::io::{self, ErrorKind};

use tokio::net::unix::pipe;
use tokio::process::ChildStdout;

/// The whole of a command's output as text.
pub(crate) fn decode_output(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// Turns a stream of output into UTF-8. Here it has nothing to do.
#[derive(Default)]
pub(crate) struct OutputDecoder {}

impl OutputDecoder {
    pub(crate) fn decode<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        bytes.into()
    }

    pub(crate) fn flush(&mut self) -> Vec<u8> {
        Vec::new()
    }

    pub(crate) fn finish(&mut self) -> Vec<u8> {
        Vec::new()
    }
}

/// A pipe that one task reads all the time, and that another can empty at any moment without losing order.
pub(crate) struct OutputPipe(pipe::Receiver);

impl OutputPipe {
    pub(crate) fn new(stdout: ChildStdout) -> io::Result<Self> {
        pipe::Receiver::from_owned_fd(stdout.into_owned_fd()?).map(Self)
    }

    /// Gives `sink` all that arrives, until the stream ends.
    pub(crate) async fn pump(&self, sink: impl Fn(&[u8])) -> io::Result<()> {
        let mut buffer = vec![0; 16 << 10];
        loop {
            self.0.readable().await?;
            match self.0.try_read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(read) => sink(&buffer[..read]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            // `readable` never yields while data is available, so a command like `yes` would starve other tasks.
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Gives `sink` only what is in the pipe now, since a background process may never stop writing.
    pub(crate) fn drain(&self, sink: impl Fn(&[u8])) -> io::Result<()> {
        let mut rest = vec![0; rustix::io::ioctl_fionread(&self.0)? as usize];
        if !rest.is_empty() {
            let read = rustix::io::read(&self.0, &mut rest)?;
            sink(&rest[..read]);
        }
        Ok(())
    }
}
