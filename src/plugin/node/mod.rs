//! The natives under Node's built-in modules.

use std::rc::Rc;

use rquickjs::Object;

use super::runtime::Shared;

pub(super) fn install<'js>(_native: &Object<'js>, _shared: &Rc<Shared>) -> rquickjs::Result<()> {
    Ok(())
}
