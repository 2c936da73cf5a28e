//! Writes to stderr without waiting for its reader. A pipe that nobody reads would otherwise stop every agent.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::sandbox::stdio::{stderr_is_pipe, stderr_is_stdout, write_stderr};

/// Past this, the older half of the queue is dropped, apart from warnings and errors.
const MAX_QUEUED_BYTES: usize = 16 << 20;
const MAX_SPARED_MESSAGES: usize = 1000;
/// At exit, a reader that takes nothing for this long counts as gone.
const STALLED_AFTER: Duration = Duration::from_secs(20);
/// Writes are small, so that a slow reader's progress shows.
const CHUNK_BYTES: usize = 4096;

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { messages: VecDeque::new(), bytes: 0, dropped: 0, is_writing: false });
static QUEUED: Condvar = Condvar::new();
static WRITTEN: Condvar = Condvar::new();
static HAS_WRITER: OnceLock<bool> = OnceLock::new();

struct Queue {
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
    /// How many messages were dropped since the reader was last told.
    dropped: usize,
    is_writing: bool,
}

impl Queue {
    fn push(&mut self, message: Vec<u8>) {
        if self.bytes > MAX_QUEUED_BYTES {
            self.drop_older_half();
        }
        self.bytes += message.len();
        self.messages.push_back(message);
    }

    fn drop_older_half(&mut self) {
        let mut spared = Vec::new();
        while self.bytes > MAX_QUEUED_BYTES / 2
            && let Some(message) = self.messages.pop_front()
        {
            self.bytes -= message.len();
            let is_problem = message.starts_with(b"warning:") || message.starts_with(b"error:");
            if is_problem && message.len() <= CHUNK_BYTES && spared.len() < MAX_SPARED_MESSAGES {
                spared.push(message);
            } else {
                self.dropped += 1;
            }
        }
        for message in spared.into_iter().rev() {
            self.bytes += message.len();
            self.messages.push_front(message);
        }
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        match std::mem::take(&mut self.dropped) {
            0 => self.messages.pop_front().inspect(|message| self.bytes -= message.len()),
            count => {
                Some(format!("warning: {count} messages were dropped while stderr was not read\n").into())
            }
        }
    }
}

/// Queues each write if stderr is a pipe or a socket. A file or a terminal is written at once.
pub(super) struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if *HAS_WRITER.get_or_init(|| stderr_is_pipe() && thread::Builder::new().spawn(write_queued).is_ok())
        {
            QUEUE.lock().push(bytes.to_vec());
            QUEUED.notify_one();
        } else {
            io::stderr().write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_queued() {
    loop {
        let mut queue = QUEUE.lock();
        let next = queue.pop();
        queue.is_writing = next.is_some();
        let Some(message) = next else {
            WRITTEN.notify_all();
            QUEUED.wait(&mut queue);
            continue;
        };
        drop(queue);
        let mut rest = &message[..];
        while !rest.is_empty() {
            match write_stderr(&rest[..rest.len().min(CHUNK_BYTES)]) {
                Ok(written) => {
                    rest = &rest[written..];
                    WRITTEN.notify_all();
                }
                // Another process that shares the pipe may have made it non-blocking.
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    thread::sleep(Duration::from_millis(10));
                }
                // The reader has gone, and there is nowhere to report that.
                Err(_) => break,
            }
        }
    }
}

/// Waits until the queue is written, for as long as the reader keeps reading.
pub(super) fn drain() {
    let mut queue = QUEUE.lock();
    while queue.is_writing || !queue.messages.is_empty() {
        // With `2>&1 | less`, the reader is a person, who may pause for any length of time.
        if WRITTEN.wait_for(&mut queue, STALLED_AFTER).timed_out() && !stderr_is_stdout() {
            return;
        }
    }
}

/// Keeps messages and results in order when both go to one pipe.
pub(super) fn drain_before_stdout() {
    if HAS_WRITER.get() == Some(&true) && stderr_is_stdout() {
        drain();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_keeps_warnings_and_the_newest_messages() {
        let mut queue = Queue { messages: VecDeque::new(), bytes: 0, dropped: 0, is_writing: false };
        queue.push("warning: early\n".into());
        (0..16).for_each(|_| queue.push(vec![b'x'; 1 << 20]));
        queue.push("summary\n".into());
        let left: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert!(left[0].starts_with(b"warning: 8 messages were dropped"));
        assert_eq!((&left[1][..], &left[10][..]), (&b"warning: early\n"[..], &b"summary\n"[..]));
        assert_eq!(queue.bytes, 0);
    }
}
