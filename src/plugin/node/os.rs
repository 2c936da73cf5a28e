//! Facts about this machine.

use std::collections::BTreeMap;

use rquickjs::Object;
use rquickjs::function::Func;
use serde_json::{Value, json};

use super::convert::Json;
use super::errno;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("systemFacts", Func::from(|| Json(facts())))
}

fn facts() -> Value {
    // SAFETY: all zeros is a valid `utsname`, and `uname` writes only inside it.
    let names = unsafe {
        let mut names = std::mem::zeroed();
        libc::uname(&mut names);
        names
    };
    let text = |field: &[libc::c_char]| {
        let bytes: Vec<_> = field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    json!({
        "type": text(&names.sysname),
        "hostname": text(&names.nodename),
        "release": text(&names.release),
        "version": text(&names.version),
        "machine": text(&names.machine),
        "home": std::env::home_dir().unwrap_or_default().to_string_lossy(),
        "cores": std::thread::available_parallelism().map_or(1, usize::from),
        "errno": errno::CODES.iter().copied().collect::<BTreeMap<_, _>>(),
    })
}
