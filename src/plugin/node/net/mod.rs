//! The natives beneath Node's network modules. `js/types/network.d.ts` gives their types.
//!
//! Only `socket` and `listener` do I/O. HTTP, TLS and WebSocket are state machines that JavaScript feeds with bytes,
//! because Node lets a plugin run each of them over any stream, such as a tunnel through a proxy.

mod address;
mod certificates;
mod fault;
mod forward;
mod http;
mod listener;
mod socket;
mod tls;
mod websocket;

use std::rc::Rc;

#[cfg(any(test, fuzzing))]
pub(crate) use self::http::fuzz;
pub(in crate::plugin) use forward::forward;
use rquickjs::Object;

use crate::plugin::runtime::Shared;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    address::install(native, shared)?;
    http::install(native)?;
    listener::install(native, shared)?;
    socket::install(native, shared)?;
    tls::install(native, shared)?;
    websocket::install(native)
}
