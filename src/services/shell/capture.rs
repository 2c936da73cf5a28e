//! Bounded output capture. It keeps the head and the tail of a stream, which are usually the useful parts.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::agent::Call;
use crate::sandbox::OutputDecoder;
use crate::services::spill::{self, SpillStore, SpillWriter};

/// The spill file is discarded once more than this has been dropped from the middle of the stream.
const MAX_SPILL_BYTES: u64 = 64 << 20;

const RECENT_BYTES: usize = 4096;

pub(crate) struct Capture {
    most: usize,
    store: Option<Arc<SpillStore>>,
    decoder: Mutex<OutputDecoder>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
    /// The spill file, which holds the head and every byte dropped after it.
    file: Option<Arc<SpillWriter>>,
}

impl Capture {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, store: None, decoder: Mutex::default(), kept: Mutex::default() }
    }

    /// For output that becomes the result of `call`. What does not fit can be read from a file.
    pub(crate) fn spilling(most: usize, call: &Call) -> Self {
        Self { store: call.agent.scope.service(), ..Self::new(most.min(spill::room(call))) }
    }

    pub(crate) fn push(&self, bytes: &[u8]) {
        self.keep(&self.decoder.lock().decode(bytes));
    }

    fn keep(&self, bytes: &[u8]) {
        let kept = &mut *self.kept.lock();
        let head_size = self.most / 4;
        let (head, tail) = bytes.split_at(bytes.len().min(head_size - kept.head.len()));
        kept.head.extend_from_slice(head);
        kept.tail.extend(tail);
        let excess = kept.tail.len().saturating_sub(self.most - head_size);
        if excess == 0 {
            return;
        }
        if kept.dropped == 0 {
            kept.file = self.store.clone().map(SpillWriter::new).inspect(|file| file.push(&kept.head));
        }
        kept.dropped += excess as u64;
        let dropped: Vec<_> = kept.tail.drain(..excess).collect();
        kept.file =
            kept.file.take().filter(|_| kept.dropped <= MAX_SPILL_BYTES).inspect(|file| file.push(&dropped));
    }

    /// Call this between pushes, so that output for the spill file does not pile up in memory.
    pub(crate) async fn catch_up(&self) {
        let file = self.kept.lock().file.clone();
        if let Some(file) = file {
            file.catch_up().await;
        }
    }

    pub(crate) fn is_truncated(&self) -> bool {
        self.kept.lock().dropped > 0
    }

    pub(crate) async fn fill_from(&self, stream: Option<impl AsyncRead + Unpin>) {
        let Some(mut stream) = stream else { return };
        let mut buffer = Vec::with_capacity(16 << 10);
        while stream.read_buf(&mut buffer).await.is_ok_and(|read| read > 0) {
            self.push(&buffer);
            buffer.clear();
            self.catch_up().await;
        }
        self.keep(&self.decoder.lock().finish());
    }

    /// The end of what has been captured, which stays there.
    pub(crate) fn recent(&self) -> String {
        let Kept { head, tail, dropped, .. } = &*self.kept.lock();
        let head = if *dropped == 0 { head.as_slice() } else { &[] };
        let mut bytes: Vec<_> = head.iter().chain(tail).rev().take(RECENT_BYTES).copied().collect();
        bytes.reverse();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Takes the output captured since the last call. It blocks if there is a spill file to finish.
    pub(crate) fn take(&self) -> String {
        self.keep(&self.decoder.lock().flush());
        let kept = std::mem::take(&mut *self.kept.lock());
        kept.into_text()
    }

    /// Like [`take`](Self::take), but finishes the spill file on the blocking thread pool.
    pub(crate) async fn finish(&self) -> String {
        self.keep(&self.decoder.lock().flush());
        let kept = std::mem::take(&mut *self.kept.lock());
        if kept.file.is_none() {
            return kept.into_text();
        }
        let text = tokio::task::spawn_blocking(|| kept.into_text()).await;
        text.unwrap_or_else(|error| format!("[the output was lost: {error}]"))
    }
}

impl Kept {
    fn into_text(self) -> String {
        let Self { mut head, mut tail, dropped, file } = self;
        if dropped > 0 {
            head.extend(format!("\n[output truncated: {dropped} bytes left out]\n").bytes());
        }
        let saved =
            file.inspect(|file| file.push(tail.make_contiguous())).and_then(|file| file.finish().ok());
        head.extend(tail);
        if let Some(path) = saved {
            head.extend(format!("\n[{}]", spill::pointer(&path)).bytes());
        }
        String::from_utf8_lossy(&head).into_owned()
    }
}
