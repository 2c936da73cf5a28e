//! Facts about this machine.

use rquickjs::Object;
use rquickjs::function::Func;
use serde_json::{Value, json};

use super::convert::Json;
use super::sys;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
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
