//! Bounded output: the start and the end of a stream, where commands say what matters.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

pub(crate) struct Capture {
    most: usize,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, kept: Mutex::default() }
    }

    pub(crate) fn push(&self, bytes: &[u8]) {
        let kept = &mut *self.kept.lock();
        let head_size = self.most / 4;
        let (head, tail) = bytes.split_at(bytes.len().min(head_size - kept.head.len()));
        kept.head.extend_from_slice(head);
        kept.tail.extend(tail);
        let excess = kept.tail.len().saturating_sub(self.most - head_size);
        kept.tail.drain(..excess);
        kept.dropped += excess as u64;
    }

    pub(crate) async fn fill_from(&self, stream: Option<impl AsyncRead + Unpin>) {
        let Some(mut stream) = stream else { return };
        let mut buffer = Vec::with_capacity(16 << 10);
        while stream.read_buf(&mut buffer).await.is_ok_and(|read| read > 0) {
            self.push(&buffer);
            buffer.clear();
        }
    }

    /// What has come since the last call.
    pub(crate) fn take(&self) -> String {
        let Kept { mut head, tail, dropped } = std::mem::take(&mut *self.kept.lock());
        if dropped > 0 {
            head.extend(format!("\n[output truncated: {dropped} bytes left out]\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).into_owned()
    }
}
