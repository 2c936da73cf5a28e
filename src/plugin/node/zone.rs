//! Time zones, for `Intl`.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::Timestamp;
use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::Text;
use crate::base::zone;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    let zones = RefCell::new(HashMap::new());
    let offset = move |Text(name), ms: f64| {
        let time = Timestamp::from_millisecond(ms as i64).ok()?;
        let mut zones = zones.borrow_mut();
        Some(
            zones
                .entry(name)
                .or_insert_with_key(|name| zone::named(name))
                .as_ref()?
                .to_offset(time)
                .seconds(),
        )
    };
    native.set("zoneOffset", Func::from(offset))?;
    native.set("systemZone", Func::from(zone::system_name))
}
