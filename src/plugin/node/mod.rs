//! The native functions beneath the Node modules in `js/node`. `js/types/native.d.ts` gives their types.

mod child_process;
mod convert;
mod crypto;
mod encoding;
mod errno;
mod file;
mod fs;
mod os;
mod process;
mod url;

use std::rc::Rc;

use rquickjs::Object;

use super::runtime::Shared;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    child_process::install(native, shared)?;
    crypto::install(native)?;
    encoding::install(native)?;
    file::install(native)?;
    fs::install(native)?;
    os::install(native)?;
    process::install(native, shared)?;
    url::install(native)
}
