//! The native functions beneath the Node modules in `js/node`. `js/types/native.d.ts` gives their types.

mod child_process;
mod convert;
mod crypto;
mod encoding;
mod errno;
mod fetch;
mod file;
mod fs;
mod os;
mod process;
mod sys;
mod task;
mod url;
mod vm;
mod zlib;
mod zone;

use std::rc::Rc;

use rquickjs::Object;

use super::runtime::Shared;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    child_process::install(native, shared)?;
    crypto::install(native)?;
    encoding::install(native)?;
    fetch::install(native, shared)?;
    file::install(native)?;
    fs::install(native)?;
    os::install(native)?;
    process::install(native, shared)?;
    url::install(native)?;
    vm::install(native, shared)?;
    zlib::install(native)?;
    zone::install(native)
}
