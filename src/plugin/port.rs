//! The channel to the plugin thread. Pending calls are tracked in Rust, so they fail if the runtime dies.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::base::{Code, Failure};

/// An exported function of a module in `js/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Export(pub &'static str, pub &'static str);

/// Something that must live until JavaScript has handled a message.
pub(super) type KeepAlive = Option<Box<dyn Send>>;

pub(super) enum Inbound {
    /// `reply` is 0 when nobody waits for the result.
    Call {
        export: Export,
        json: String,
        reply: u32,
        keep: KeepAlive,
    },
    /// An event for a channel that JavaScript opened with `openChannel`.
    Event {
        channel: u32,
        name: &'static str,
        json: String,
    },
    Close,
}

impl Inbound {
    pub(super) fn notice(export: Export, params: &impl Serialize, keep: KeepAlive) -> Self {
        Self::Call { export, json: to_json(params), reply: 0, keep }
    }
}

type Reply = Result<String, Failure>;

#[derive(Clone)]
pub(super) struct Port(Arc<Inner>);

struct Inner {
    queue: mpsc::Sender<Inbound>,
    deferred: Mutex<Vec<Inbound>>,
    next_call: AtomicU32,
    /// The calls awaiting a reply, or the reason why the runtime stopped.
    pending: Mutex<Result<HashMap<u32, oneshot::Sender<Reply>>, Failure>>,
    stopped: CancellationToken,
    offers: Mutex<HashMap<u32, Box<dyn Any + Send>>>,
}

/// A value that is not plain data, such as a connection. JavaScript is sent the id, and has a native function take the
/// value. Dropping the offer drops a value that was not taken.
pub(super) struct Offer {
    pub id: u32,
    port: Port,
}

impl Drop for Offer {
    fn drop(&mut self) {
        self.port.0.offers.lock().remove(&self.id);
    }
}

thread_local! {
    /// Set while JavaScript calls into Rust, to gather the notifications that the call causes.
    static CAUSED: RefCell<Option<Vec<Inbound>>> = const { RefCell::new(None) };
}

/// Runs `work` on the plugin thread, and gives the notifications that it caused instead of queueing them.
pub(super) fn gather<T>(work: impl FnOnce() -> T) -> (T, Vec<Inbound>) {
    CAUSED.set(Some(Vec::new()));
    (work(), CAUSED.take().unwrap_or_default())
}

impl Port {
    pub(super) fn new() -> (Self, mpsc::Receiver<Inbound>) {
        let (queue, inbound) = mpsc::channel();
        let pending = Mutex::new(Ok(HashMap::new()));
        let (deferred, stopped, offers) = Default::default();
        let inner = Inner { queue, deferred, next_call: AtomicU32::new(1), pending, stopped, offers };
        (Self(Arc::new(inner)), inbound)
    }

    pub(super) fn send(&self, message: Inbound) {
        let deferred = std::mem::take(&mut *self.0.deferred.lock());
        for message in deferred.into_iter().chain([message]) {
            // The thread has ended only after `stop`, which callers learn of through `pending`.
            let _ = self.0.queue.send(message);
        }
    }

    /// Like [`send`](Self::send), but if a JavaScript call caused the message, it is delivered before that call
    /// returns.
    pub(super) fn notify(&self, message: Inbound) {
        let mut message = Some(message);
        CAUSED.with_borrow_mut(|caused| caused.iter_mut().for_each(|caused| caused.extend(message.take())));
        message.into_iter().for_each(|message| self.send(message));
    }

    /// Sends housekeeping along with the next message, since waking the thread costs more than the work.
    pub(super) fn defer(&self, message: Inbound) {
        self.0.deferred.lock().push(message);
    }

    pub(super) fn emit(&self, channel: u32, name: &'static str, data: &impl Serialize) {
        self.send(Inbound::Event { channel, name, json: to_json(data) });
    }

    /// Queues the call now; the future gives its awaited result as JSON.
    pub(super) fn call_json<P: Serialize>(
        &self,
        export: Export,
        params: &P,
    ) -> impl Future<Output = Reply> + Send + use<P> {
        let (sender, receiver) = oneshot::channel();
        let reply = self.0.next_call.fetch_add(1, Ordering::Relaxed);
        match &mut *self.0.pending.lock() {
            Ok(pending) => drop(pending.insert(reply, sender)),
            Err(stopped) => drop(sender.send(Err(stopped.clone()))),
        }
        self.send(Inbound::Call { export, json: to_json(params), reply, keep: None });
        async {
            receiver
                .await
                .unwrap_or_else(|_| Err(Failure::new(Code::PluginsStopped, "the plugin thread has ended")))
        }
    }

    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        export: Export,
        params: &(impl Serialize + Sync),
    ) -> Result<T, Failure> {
        from_json(&self.call_json(export, params).await?, "a plugin")
    }

    pub(super) fn reply(&self, call: u32, reply: Reply) {
        let waiting = self.0.pending.lock().as_mut().ok().and_then(|pending| pending.remove(&call));
        // The caller may have been cancelled.
        let _ = waiting.map(|waiting| waiting.send(reply));
    }

    pub(super) fn offer(&self, value: impl Any + Send) -> Offer {
        let id = self.0.next_call.fetch_add(1, Ordering::Relaxed);
        self.0.offers.lock().insert(id, Box::new(value));
        Offer { id, port: self.clone() }
    }

    pub(super) fn take<T: Any>(&self, offer: u32) -> Option<T> {
        let value = self.0.offers.lock().remove(&offer)?;
        value.downcast::<T>().ok().map(|value| *value)
    }

    /// Fails every pending call and all later ones.
    pub(super) fn stop(&self, reason: String) {
        let failure = Failure::new(Code::PluginsStopped, reason);
        let mut state = self.0.pending.lock();
        // Under the lock, so that whoever this wakes finds the reason.
        self.0.stopped.cancel();
        if let Ok(pending) = &mut *state {
            pending.drain().for_each(|(_, waiting)| drop(waiting.send(Err(failure.clone()))));
            *state = Err(failure);
        }
    }

    /// A new token, which [`stop`](Self::stop) cancels.
    pub(super) fn until_stopped(&self) -> CancellationToken {
        self.0.stopped.child_token()
    }

    pub(super) fn check_alive(&self) -> Result<(), Failure> {
        self.0.pending.lock().as_ref().map(drop).map_err(Clone::clone)
    }
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what crosses to JavaScript has only string keys and UTF-8 text")
}

/// `giver` names the JavaScript code to blame if the shape is wrong.
pub(super) fn from_json<T: DeserializeOwned>(json: &str, giver: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Failure::new(Code::PluginError, format!("{giver} gave a value of the wrong shape: {cause}"))
    })
}
