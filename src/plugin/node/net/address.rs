//! IP addresses, and the system's resolver.

use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

use indexmap::IndexSet;
use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use serde::{Deserialize, Serialize};

use crate::plugin::node::convert::Text;
use crate::plugin::node::task::{self, Requests};
use crate::plugin::runtime::Shared;

/// One end of a TCP connection.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Endpoint {
    address: IpAddr,
    port: u16,
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self { address: address.ip(), port: address.port() }
    }
}

impl From<Endpoint> for SocketAddr {
    fn from(Endpoint { address, port }: Endpoint) -> Self {
        Self::new(address, port)
    }
}

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    native.set("parseIp", Func::from(|Text(text)| text.parse().ok().map(describe)))?;
    let shared = Rc::clone(shared);
    let start =
        move |ctx: Ctx<'js>, Text(host)| task::start(&ctx, &shared, |requests| lookup(host, requests));
    native.set("lookup", Func::from(start))
}

/// The family, the shortest spelling, and the bits in hexadecimal. IPv4 has the bits of its IPv6-mapped form.
fn describe(address: IpAddr) -> List<(u8, String, String)> {
    let (family, mapped) = match address {
        IpAddr::V4(address) => (4, address.to_ipv6_mapped()),
        IpAddr::V6(address) => (6, address),
    };
    List((family, address.to_string(), hex::encode(mapped.octets())))
}

async fn lookup(host: String, mut requests: Requests) {
    let Some(request) = requests.recv().await else { return };
    let found = tokio::net::lookup_host((host, 0)).await;
    let addresses = found.map(|found| found.map(|address| address.ip()).collect::<IndexSet<_>>());
    request.answer(addresses);
}
