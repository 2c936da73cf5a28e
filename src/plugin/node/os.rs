//! Facts about this machine.

use std::io;

use if_addrs::{IfAddr, Interface};
use rquickjs::Object;
use rquickjs::function::Func;
use serde_json::{Value, json};

use super::convert::{Json, Os};
use super::sys;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("systemLoad", Func::from(|| Json(sys::load())))?;
    native.set("userInfo", Func::from(|| Os(sys::user().map(Json))))?;
    native.set("addresses", Func::from(|| Os(addresses().map(Json))))?;
    native.set("systemFacts", Func::from(|| Json(facts())))
}

fn facts() -> Value {
    let names = sys::system_names();
    json!({
        "type": names.system,
        "hostname": names.hostname,
        "release": names.release,
        "version": names.version,
        "machine": names.machine,
        "home": std::env::home_dir().unwrap_or_default().to_string_lossy(),
        "cores": std::thread::available_parallelism().map_or(1, usize::from),
        "errno": sys::error_constants(),
    })
}

fn addresses() -> io::Result<Vec<Value>> {
    let describe = |interface: &Interface| {
        let (family, netmask, prefix) = match &interface.addr {
            IfAddr::V4(address) => ("IPv4", address.netmask.to_string(), address.prefixlen),
            IfAddr::V6(address) => ("IPv6", address.netmask.to_string(), address.prefixlen),
        };
        json!({
            "name": interface.name,
            "address": interface.ip().to_string(),
            "netmask": netmask,
            "family": family,
            "mac": interface.mac_addr.unwrap_or([0; 6].into()).to_string(),
            "internal": interface.is_loopback(),
            "cidr": format!("{}/{prefix}", interface.ip()),
        })
    };
    let all = if_addrs::get_if_addrs()?;
    Ok(all
        .iter()
        .filter(|interface| interface.is_oper_up() || interface.is_loopback())
        .map(describe)
        .collect())
}
