//! The Rust side of the plugin thread. Rust owns every pending call, so none waits on a dead runtime.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use super::runtime;
use crate::config::Environment;
use crate::llm::Failure;

pub(super) const PLUGIN_ERROR: &str = "PLUGIN_ERROR";
pub(crate) const PLUGINS_STOPPED: &str = "PLUGINS_STOPPED";

/// An exported function of a module in `js/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Export(pub &'static str, pub &'static str);

pub(super) enum Inbound {
    /// `reply` is 0 when nobody waits for the result.
    Call {
        export: Export,
        json: String,
        reply: u32,
    },
    /// News for a channel that JavaScript opened with `openChannel`.
    Event {
        channel: u32,
        name: &'static str,
        data: Data,
    },
    Close,
}

pub(super) enum Data {
    Json(String),
    Bytes(Vec<u8>),
}

type Reply = Result<String, Failure>;

#[derive(Clone)]
pub(crate) struct Port(Arc<Inner>);

struct Inner {
    queue: mpsc::Sender<Inbound>,
    next_call: AtomicU32,
    /// The calls that wait, or why the runtime stopped.
    pending: Mutex<Result<HashMap<u32, oneshot::Sender<Reply>>, Failure>>,
    /// Every file that the loader has read.
    loaded: Mutex<Vec<PathBuf>>,
}

impl Port {
    pub(crate) fn start(env: Arc<Environment>) -> Self {
        let (queue, inbound) = mpsc::channel();
        let pending = Mutex::new(Ok(HashMap::new()));
        let port =
            Self(Arc::new(Inner { queue, next_call: AtomicU32::new(1), pending, loaded: Mutex::default() }));
        if let Err(error) = runtime::spawn(port.clone(), env, inbound) {
            port.stop(format!("cannot start the plugin thread: {error}"));
        }
        port
    }

    pub(super) fn send(&self, message: Inbound) {
        // The thread has ended only after `stop`, which callers learn of through `pending`.
        let _ = self.0.queue.send(message);
    }

    pub(super) fn emit(&self, channel: u32, name: &'static str, data: Data) {
        self.send(Inbound::Event { channel, name, data });
    }

    /// Queues the call now; the future gives its awaited result.
    pub(super) fn call<P: Serialize, T: DeserializeOwned>(
        &self,
        export: Export,
        params: &P,
    ) -> impl Future<Output = Result<T, Failure>> + Send + use<P, T> {
        let (sender, receiver) = oneshot::channel();
        let reply = self.0.next_call.fetch_add(1, Ordering::Relaxed);
        match &mut *self.0.pending.lock() {
            Ok(pending) => drop(pending.insert(reply, sender)),
            Err(stopped) => drop(sender.send(Err(stopped.clone()))),
        }
        self.send(Inbound::Call { export, json: to_json(params), reply });
        async move {
            let json = receiver
                .await
                .unwrap_or_else(|_| Err(Failure::new(PLUGINS_STOPPED, "the plugin thread has ended")))?;
            serde_json::from_str(&json).map_err(|error| {
                Failure::new(PLUGIN_ERROR, format!("a plugin gave a value of the wrong shape: {error}"))
            })
        }
    }

    pub(super) fn reply(&self, call: u32, reply: Reply) {
        let waiting = self.0.pending.lock().as_mut().ok().and_then(|pending| pending.remove(&call));
        // The caller may have been cancelled.
        let _ = waiting.map(|waiting| waiting.send(reply));
    }

    /// Fails every pending call and all later ones.
    pub(super) fn stop(&self, reason: String) {
        let failure = Failure::new(PLUGINS_STOPPED, reason);
        let mut state = self.0.pending.lock();
        if let Ok(pending) = &mut *state {
            pending.drain().for_each(|(_, waiting)| drop(waiting.send(Err(failure.clone()))));
            *state = Err(failure);
        }
    }

    pub(crate) fn close(&self) {
        self.send(Inbound::Close);
    }

    pub(super) fn note_loaded(&self, file: PathBuf) {
        self.0.loaded.lock().push(file);
    }
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what crosses to JavaScript has only string keys and UTF-8 text")
}
