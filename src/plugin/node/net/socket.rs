//! Connections: making one, and reading and writing it.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use futures_util::stream;
use parking_lot::Mutex;
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Object};
use serde::Deserialize;
use serde_json::json;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};
use tokio_util::either::Either;

use super::address::Endpoint;
use crate::plugin::node::convert::{Bytes, Json, Os};
use crate::plugin::node::sys::sockets;
use crate::plugin::node::task::{self, CHUNK, Request, Requests};
use crate::plugin::port::{Offer, Port};
use crate::plugin::runtime::Shared;

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// TCP is kept apart because it has addresses and options.
pub(super) type Connection = Either<TcpStream, Box<dyn Duplex>>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Target {
    Path { path: String },
    Tcp { remote: Endpoint, local: Option<Endpoint> },
}

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let starter = Rc::clone(shared);
    let start = move |ctx: Ctx<'js>, Json(target): Json<Target>| {
        let port = starter.port.clone();
        task::start(&ctx, &starter, |mut requests| async move {
            let Some(request) = requests.recv().await else { return };
            let _offer = offer(&port, request, connect(target).await);
            requests.recv().await;
        })
    };
    native.set("connect", Func::from(start))?;
    let shared = Rc::clone(shared);
    native.set("openSocket", Func::from(move |ctx: Ctx<'js>, id: u32| open(&ctx, &shared, id)))
}

pub(super) fn new_socket(address: SocketAddr) -> io::Result<TcpSocket> {
    if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }
}

async fn connect(target: Target) -> io::Result<Connection> {
    match target {
        Target::Path { path } => Ok(Connection::Right(Box::new(sockets::connect_path(&path).await?))),
        Target::Tcp { remote, local } => {
            let socket = new_socket(remote.into())?;
            if let Some(local) = local {
                socket.bind(local.into())?;
            }
            socket.connect(remote.into()).await.map(Connection::Left)
        }
    }
}

/// Answers with the number by which `openSocket` takes the connection. Unless it does, dropping the offer closes it.
pub(super) fn offer(port: &Port, request: Request, connection: io::Result<Connection>) -> Option<Offer> {
    let mut offer = None;
    request.answer(connection.map(|connection| {
        let (local, remote) = match &connection {
            Either::Left(tcp) => (tcp.local_addr().ok(), tcp.peer_addr().ok()),
            Either::Right(_) => (None, None),
        };
        let id = offer.insert(port.offer(connection)).id;
        json!({ "id": id, "local": local.map(Endpoint::from), "remote": remote.map(Endpoint::from) })
    }));
    offer
}

/// The two tasks own the connection, so it closes with them even if JavaScript never runs again.
fn open<'js>(ctx: &Ctx<'js>, shared: &Shared, id: u32) -> rquickjs::Result<Object<'js>> {
    let Some(connection) = shared.port.take::<Connection>(id) else {
        return Err(Exception::throw_message(ctx, "the connection is closed"));
    };
    let connection = Arc::new(Mutex::new(connection));
    let handle = Handle(Arc::downgrade(&connection));
    let socket = Object::new(ctx.clone())?;
    let reading = Arc::clone(&connection);
    socket.set("reader", task::start(ctx, shared, |requests| serve_reads(requests, reading))?)?;
    socket.set("writer", task::start(ctx, shared, |requests| serve_writes(requests, connection))?)?;

    let own = handle.clone();
    let try_write = move |Bytes(bytes)| Os(own.poll_once(|stream, cx| stream.poll_write(cx, &bytes)));
    socket.set("tryWrite", Func::from(try_write))?;
    let own = handle.clone();
    socket.set("shutdown", Func::from(move || Os(own.poll_once(|stream, cx| stream.poll_shutdown(cx)))))?;
    let own = handle.clone();
    socket.set("setNoDelay", Func::from(move |on: bool| own.configure(|tcp| tcp.set_nodelay(on))))?;
    let own = handle.clone();
    let keep_alive = move |on: bool, seconds: u32| own.configure(|tcp| set_keep_alive(tcp, on, seconds));
    socket.set("setKeepAlive", Func::from(keep_alive))?;
    socket.set("resetOnClose", Func::from(move || handle.configure(TcpStream::set_zero_linger)))?;
    Ok(socket)
}

/// What the plugin thread does to a connection directly.
#[derive(Clone)]
struct Handle(Weak<Mutex<Connection>>);

impl Handle {
    /// Does what needs no waiting. Plugins rely on it when they write a reply and destroy the socket at once.
    fn poll_once<T: Default>(
        &self,
        poll: impl FnOnce(Pin<&mut Connection>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> io::Result<T> {
        let connection = self.0.upgrade().ok_or(io::ErrorKind::BrokenPipe)?;
        let polled = poll(Pin::new(&mut *connection.lock()), &mut Context::from_waker(Waker::noop()));
        match polled {
            Poll::Ready(result) => result,
            Poll::Pending => Ok(T::default()),
        }
    }

    /// As in Node, an option does nothing to a connection that is broken or is not TCP.
    fn configure(&self, set: impl FnOnce(&TcpStream) -> io::Result<()>) {
        let Some(connection) = self.0.upgrade() else { return };
        let connection = connection.lock();
        if let Either::Left(tcp) = &*connection {
            let _ = set(tcp);
        }
    }
}

/// With 0 seconds, the system chooses when to send the first probe.
fn set_keep_alive(tcp: &TcpStream, on: bool, seconds: u32) -> io::Result<()> {
    let socket = SockRef::from(tcp);
    if on && seconds > 0 {
        socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(seconds.into())))
    } else {
        socket.set_keepalive(on)
    }
}

async fn serve_reads(requests: Requests, connection: Arc<Mutex<Connection>>) {
    let mut space = vec![0; CHUNK];
    let chunks = stream::poll_fn(move |cx| {
        let mut buffer = ReadBuf::new(&mut space);
        let read = ready!(Pin::new(&mut *connection.lock()).poll_read(cx, &mut buffer));
        let chunk = Some(buffer.filled()).filter(|bytes| !bytes.is_empty());
        Poll::Ready(read.map(|()| chunk.map(bytes::Bytes::copy_from_slice)).transpose())
    });
    task::serve_chunks(requests, chunks).await;
}

async fn serve_writes(mut requests: Requests, connection: Arc<Mutex<Connection>>) {
    while let Some(request) = requests.recv().await {
        let written = write_all(&connection, &request.bytes).await;
        request.answer(written);
    }
}

async fn write_all(connection: &Mutex<Connection>, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = poll_fn(|cx| Pin::new(&mut *connection.lock()).poll_write(cx, bytes)).await?;
        if count == 0 {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        bytes = &bytes[count..];
    }
    Ok(())
}
