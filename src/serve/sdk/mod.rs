//! dsh's JSON-RPC protocol, which its Python package speaks.

mod methods;
mod params;
mod relay;

use std::fmt::Display;
use std::pin::pin;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use methods::{Outcome, Server};
use serde_json::{Value, json};

use super::stdio::{self, INVALID_REQUEST};
use super::{Hub, Output};

const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
/// dsh's code for every request that it understands and cannot carry out.
const FAILED: i32 = -32603;

struct RpcError(i32, String);

impl<E: Display> From<E> for RpcError {
    fn from(cause: E) -> Self {
        Self(FAILED, cause.to_string())
    }
}

/// Serves until `shutdown` or the end of stdin. Requests are handled in order; only `session/wait` responds later.
pub(crate) async fn serve(hub: &Hub, output: &Output) {
    let (mut server, mut waits) = (Server::new(hub, output), FuturesUnordered::new());
    let mut messages = pin!(stdio::messages(output.clone()));
    let respond = |id: Option<Value>, result: Result<Value, RpcError>| match (id, result) {
        (Some(id), Ok(result)) => output.send(&json!({ "jsonrpc": "2.0", "id": id, "result": result })),
        (Some(id), Err(RpcError(code, message))) => output.refuse(&id, code, &message),
        (None, Err(RpcError(_, message))) => hub.env.warnings.warn(message),
        (None, Ok(_)) => {}
    };
    loop {
        let message = tokio::select! {
            biased;
            Some(id) = waits.next() => {
                respond(id, Ok(json!({})));
                continue;
            }
            message = messages.next() => message,
        };
        let Some(message) = message else { return };
        let id = message.get("id").cloned();
        let Some(method) = message["method"].as_str() else {
            // Never reply to a response, which could start an endless exchange.
            if message.get("result").or(message.get("error")).is_none() {
                let cause = "a request is one JSON object with a `method`";
                output.refuse(&id.unwrap_or_default(), INVALID_REQUEST, cause);
            }
            continue;
        };
        match server.call(method, &message["params"]).await {
            Ok(Outcome::Now(result)) => respond(id, Ok(result)),
            Ok(Outcome::WhenFinished(agent)) => waits.push(async move {
                agent.finished().await;
                id
            }),
            Ok(Outcome::Last) => return respond(id, Ok(json!({}))),
            Err(refusal) => respond(id, Err(refusal)),
        }
    }
}
