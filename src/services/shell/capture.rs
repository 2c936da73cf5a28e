//! Bounded output capture. It keeps the head and the tail of a stream, which are usually the useful parts.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::agent::Call;
use crate::services::spill::{self, SpillFile, SpillStore};

/// The spill file is discarded once more than this has been dropped from the middle of the stream.
const MAX_SPILL_BYTES: u64 = 64 << 20;

pub(crate) struct Capture {
    most: usize,
    store: Option<Arc<SpillStore>>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
    /// The spill file, which holds the head and every byte dropped after it.
    file: Option<SpillFile>,
}

impl Capture {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, store: None, kept: Mutex::default() }
    }

    /// For output that becomes the result of `call`. What does not fit can be read from a file.
    pub(crate) fn spilling(most: usize, call: &Call) -> Self {
        Self { store: call.agent.scope.service(), ..Self::new(most.min(spill::room(call))) }
    }

    pub(crate) fn push(&self, bytes: &[u8]) {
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
            let file = self.store.as_ref().and_then(|store| store.create().ok());
            kept.file = file.and_then(|file| file.extended(&kept.head));
        }
        kept.dropped += excess as u64;
        let dropped: Vec<_> = kept.tail.drain(..excess).collect();
        let file = kept.file.take().filter(|_| kept.dropped <= MAX_SPILL_BYTES);
        kept.file = file.and_then(|file| file.extended(&dropped));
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
        }
    }

    /// Takes the output captured since the last call.
    pub(crate) fn take(&self) -> String {
        let Kept { mut head, mut tail, dropped, file } = std::mem::take(&mut *self.kept.lock());
        if dropped > 0 {
            head.extend(format!("\n[output truncated: {dropped} bytes left out]\n").bytes());
        }
        let saved = file.and_then(|file| file.extended(tail.make_contiguous())?.finish().ok());
        head.extend(tail);
        if let Some(path) = saved {
            head.extend(format!("\n[{}]", spill::pointer(&path)).bytes());
        }
        String::from_utf8_lossy(&head).into_owned()
    }
}
