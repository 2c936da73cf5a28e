//! A process's output, gathered in Rust so that a flood of it never reaches JavaScript.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::bytes::Base64;
use crate::plugin::bridge::Methods;
use crate::plugin::bridge::methods::Request;
use crate::services::spill::{SpillStore, SpillWriter};

/// The upper bound on `max_bytes`.
const MAX_KEPT_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Collect {
    max_bytes: usize,
    /// Output larger than `max_bytes`, up to this size, is saved whole to a file.
    spill_bytes: usize,
}

pub(super) struct Collected {
    stream: Mutex<Option<Box<dyn AsyncRead + Send + Unpin>>>,
    limits: Collect,
    store: Option<Arc<SpillStore>>,
    tail: Mutex<Tail>,
}

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    /// How many bytes came before these.
    start: usize,
    saved: Option<PathBuf>,
}

impl Collected {
    pub(super) fn new(
        stream: Box<dyn AsyncRead + Send + Unpin>,
        limits: Collect,
        store: Option<Arc<SpillStore>>,
    ) -> Self {
        Self { stream: Mutex::new(Some(stream)), limits, store, tail: Mutex::default() }
    }

    async fn fill(&self) {
        let Some(mut stream) = self.stream.lock().take() else { return };
        let (mut chunk, mut file) = (Vec::with_capacity(64 << 10), None);
        while stream.read_buf(&mut chunk).await.is_ok_and(|read| read > 0) {
            file = self.push(&chunk, file);
            chunk.clear();
            if let Some(file) = file.clone() {
                file.catch_up().await;
            }
        }
        let Some(file) = file else { return };
        file.push(self.tail.lock().bytes.make_contiguous());
        let saved = tokio::task::spawn_blocking(move || file.finish().ok()).await;
        self.tail.lock().saved = saved.unwrap_or_default();
    }

    /// Appends `chunk` to the tail. Bytes pushed out of the tail go to `file`.
    fn push(&self, chunk: &[u8], mut file: Option<Arc<SpillWriter>>) -> Option<Arc<SpillWriter>> {
        let tail = &mut *self.tail.lock();
        tail.bytes.extend(chunk);
        let fits_a_file = tail.start + tail.bytes.len() <= self.limits.spill_bytes;
        let excess = tail.bytes.len().saturating_sub(self.limits.max_bytes.min(MAX_KEPT_BYTES));
        if excess > 0 && tail.start == 0 && fits_a_file {
            file = self.store.clone().map(SpillWriter::new);
        }
        tail.start += excess;
        let dropped = tail.bytes.drain(..excess);
        file.filter(|_| fits_a_file).inspect(|file| file.push(&dropped.collect::<Vec<_>>()))
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("collected.fill", async |Request { bridge, .. }, collected| {
        bridge.held::<Collected>(collected)?.fill().await;
        Ok(())
    });
    methods.now("collected.read", |bridge, (collected, from): (_, usize)| {
        let collected = bridge.held::<Collected>(collected)?;
        let tail = collected.tail.lock();
        let skipped = from.saturating_sub(tail.start).min(tail.bytes.len());
        let bytes = Base64(tail.bytes.range(skipped..).copied().collect());
        let path = tail.saved.as_deref().map(|path| path.to_string_lossy());
        Ok(json!({ "start": tail.start + skipped, "bytes": bytes, "spillPath": path }))
    });
}
