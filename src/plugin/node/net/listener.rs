//! Listening sockets.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, IntoJs, Object, Value};
use serde::Deserialize;
use socket2::SockRef;
use tokio::net::TcpListener;

use super::address::Endpoint;
use super::socket::{self, Connection};
use crate::plugin::node::convert::{Json, throw_os};
use crate::plugin::node::sys::sockets;
use crate::plugin::node::task::{self, Requests};
use crate::plugin::port::Port;
use crate::plugin::runtime::Shared;

type Incoming = BoxStream<'static, io::Result<Connection>>;

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Place {
    Path { path: String },
    Tcp { local: Endpoint, backlog: u32, ipv6_only: bool },
}

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let shared = Rc::clone(shared);
    native.set("listen", Func::from(move |ctx: Ctx<'js>, Json(place)| listen(&ctx, &shared, place)))
}

/// Returns the address, a task that accepts one connection for each request, and a function that frees the address.
/// Closing the task frees it too, but later, and a plugin may listen there again at once.
fn listen<'js>(ctx: &Ctx<'js>, shared: &Shared, place: Place) -> rquickjs::Result<Value<'js>> {
    let (address, incoming) = bind(place).map_err(|error| throw_os(ctx, &error))?;
    let incoming = Arc::new(Mutex::new(incoming));
    let (port, weak) = (shared.port.clone(), Arc::downgrade(&incoming));
    let task = task::start(ctx, shared, |requests| serve_accepts(requests, port, incoming))?;
    let free = move || {
        if let Some(incoming) = weak.upgrade() {
            *incoming.lock() = stream::empty().boxed();
        }
    };
    List((Json(address), task, Func::from(free))).into_js(ctx)
}

fn bind(place: Place) -> io::Result<(Option<Endpoint>, Incoming)> {
    let (address, backlog, ipv6_only) = match place {
        Place::Tcp { local, backlog, ipv6_only } => (SocketAddr::from(local), backlog, ipv6_only),
        Place::Path { path } => {
            let incoming = sockets::listen_path(path)?.map_ok(|stream| Connection::Right(Box::new(stream)));
            return Ok((None, incoming.boxed()));
        }
    };
    let socket = socket::new_socket(address)?;
    socket.set_reuseaddr(sockets::REUSES_ADDRESS)?;
    if address.is_ipv6() {
        SockRef::from(&socket).set_only_v6(ipv6_only)?;
    }
    socket.bind(address)?;
    let listener = socket.listen(backlog)?;
    let address = listener.local_addr()?.into();
    let incoming = stream::unfold(listener, |listener| async move {
        let accepted = accept(&listener).await;
        Some((accepted, listener))
    });
    Ok((Some(address), incoming.boxed()))
}

async fn accept(listener: &TcpListener) -> io::Result<Connection> {
    let (stream, _) = listener.accept().await?;
    // Until tokio has seen the socket ready, a write that does not wait would send nothing. A failure shows again then.
    let _ = stream.writable().await;
    Ok(Connection::Left(stream))
}

async fn serve_accepts(mut requests: Requests, port: Port, incoming: Arc<Mutex<Incoming>>) {
    let mut next = requests.recv().await;
    while let Some(request) = next {
        let Some(accepted) = poll_fn(|cx| incoming.lock().poll_next_unpin(cx)).await else { return };
        let _offer = socket::offer(&port, request, accepted);
        next = requests.recv().await;
    }
}
