//! JSON-RPC with one server, one request at a time. Writes are queued, so dropping a call never cuts a message short.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use scopeguard::ScopeGuard;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdout;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::activity::Activity;
use super::config::ServerConfig;
use super::{frame, protocol};
use crate::base::Code;
use crate::sandbox::Stdin;

/// `ContentModified` and `ServerCancelled`, with which a server asks for the request again.
const RETRY_CODES: [i64; 2] = [-32801, -32802];
const RETRY_DELAY: Duration = Duration::from_millis(200);
const MAX_RETRIES: u32 = 10;

pub(super) struct Fault {
    pub code: Code,
    /// Completes "the server ...".
    pub predicate: String,
    /// The connection has closed.
    pub is_fatal: bool,
}

impl Fault {
    pub(super) fn new(code: Code, predicate: String) -> Self {
        Self { code, predicate, is_fatal: false }
    }
}

/// What the server has sent. Every message wakes those who watch it.
#[derive(Default)]
pub(super) struct Inbox {
    pub activity: Activity,
    /// Why nothing more will arrive.
    pub closed: Option<String>,
    /// The id of the request that has no reply yet.
    awaited: Option<u64>,
    reply: Value,
}

#[derive(Clone)]
pub(super) struct Outbox(mpsc::UnboundedSender<Value>);

impl Outbox {
    fn send(&self, mut message: Value) {
        if message.get("params").is_some_and(Value::is_null)
            && let Some(fields) = message.as_object_mut()
        {
            fields.remove("params");
        }
        // If the server has gone, its reader reports that.
        let _ = self.0.send(message);
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }
}

pub(super) struct Connection {
    pub outbox: Outbox,
    pub inbox: watch::Sender<Inbox>,
    last_id: u64,
    _tasks: [AbortOnDropHandle<()>; 2],
}

impl Connection {
    pub(super) fn new(stdin: Stdin, stdout: ChildStdout, root: PathBuf, config: Arc<ServerConfig>) -> Self {
        let (sender, queued) = mpsc::unbounded_channel();
        let (outbox, inbox) = (Outbox(sender), watch::Sender::new(Inbox::default()));
        let reader = Reader { outbox: outbox.clone(), inbox: inbox.clone(), root, config };
        let tasks = [tokio::spawn(write(stdin, queued)), tokio::spawn(reader.run(stdout))];
        Self { outbox, inbox, last_id: 0, _tasks: tasks.map(AbortOnDropHandle::new) }
    }

    pub(super) async fn request(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        let mut retries = 0;
        loop {
            let mut reply = self.exchange(method, &params).await.map_err(|predicate| Fault {
                code: Code::LspServerFailed,
                predicate,
                is_fatal: true,
            })?;
            let error = &reply["error"];
            if error.is_null() {
                return Ok(reply["result"].take());
            }
            if retries == MAX_RETRIES || RETRY_CODES.iter().all(|code| error["code"] != *code) {
                let reason = error["message"].as_str().unwrap_or("no reason given");
                return Err(Fault::new(Code::LspServerFailed, format!("refused {method}: {reason}")));
            }
            retries += 1;
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn exchange(&mut self, method: &str, params: &Value) -> Result<Value, String> {
        self.last_id += 1;
        let id = self.last_id;
        self.inbox.send_modify(|inbox| inbox.awaited = Some(id));
        self.outbox.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let cancel =
            scopeguard::guard(&self.outbox, |outbox| outbox.notify("$/cancelRequest", json!({ "id": id })));
        let replied = self.replied().await;
        ScopeGuard::into_inner(cancel);
        let mut reply = Value::Null;
        self.inbox.send_modify(|inbox| reply = inbox.reply.take());
        replied.map(|()| reply)
    }

    /// Waits until no request is open. The error says why the connection closed first.
    async fn replied(&self) -> Result<(), String> {
        // The sender is a field of `self`, so the channel cannot close.
        let _ =
            self.inbox.subscribe().wait_for(|inbox| inbox.awaited.is_none() || inbox.closed.is_some()).await;
        let inbox = self.inbox.borrow();
        inbox.closed.clone().filter(|_| inbox.awaited.is_some()).map_or(Ok(()), Err)
    }

    /// Whether it is open, and the server gives up a cancelled request within `grace`.
    pub(super) async fn is_usable(&self, grace: Duration) -> bool {
        tokio::time::timeout(grace, self.replied()).await.is_ok() && self.inbox.borrow().closed.is_none()
    }

    pub(super) async fn closed(&self) {
        let _ = self.inbox.subscribe().wait_for(|inbox| inbox.closed.is_some()).await;
    }
}

async fn write(mut stdin: Stdin, mut queued: mpsc::UnboundedReceiver<Value>) {
    while let Some(message) = queued.recv().await {
        tracing::trace!(sent = %message);
        if stdin.write_all(&frame::encode(&message)).await.is_err() || stdin.flush().await.is_err() {
            return;
        }
    }
}

struct Reader {
    outbox: Outbox,
    inbox: watch::Sender<Inbox>,
    root: PathBuf,
    config: Arc<ServerConfig>,
}

impl Reader {
    async fn run(self, mut stdout: ChildStdout) {
        let mut buffer = BytesMut::new();
        let cause = loop {
            match frame::decode(&mut buffer, self.config.max_message_bytes()) {
                Ok(Some(message)) => self.receive(message),
                Ok(None) => {
                    buffer.reserve(16 << 10);
                    if !matches!(stdout.read_buf(&mut buffer).await, Ok(1..)) {
                        break "stopped before it answered".to_owned();
                    }
                }
                Err(cause) => break cause,
            }
        };
        self.inbox.send_modify(|inbox| inbox.closed = Some(cause));
    }

    fn receive(&self, message: Value) {
        tracing::trace!(received = %message);
        self.inbox.send_modify(|inbox| match (message["method"].as_str(), message.get("id")) {
            (Some(_), Some(_)) => {
                self.outbox.send(protocol::reply(&message, &self.root, &self.config.configuration))
            }
            (Some(method), None) => inbox.activity.note(method, &message["params"]),
            (None, _) => {
                if inbox.awaited.take_if(|id| message["id"] == *id).is_some() {
                    inbox.reply = message;
                }
            }
        });
    }
}
