//! The native functions beneath the Node modules in `js/node`. `js/types/native.d.ts` gives their types.

mod block_cipher;
mod child_process;
mod convert;
mod crypto;
mod encoding;
mod errno;
mod fetch;
mod file;
mod fs;
mod net;
mod os;
mod process;
mod program;
mod promises;
mod segments;
mod sys;
mod task;
mod url;
mod vm;
mod watch;
mod zlib;
mod zone;

use std::rc::Rc;

pub(super) use net::forward;
#[cfg(any(test, fuzzing))]
pub(crate) use net::fuzz;
pub(super) use program::install as install_program;
use rquickjs::Object;
pub(super) use sys::replace_process;

use super::runtime::Shared;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    block_cipher::install(native)?;
    child_process::install(native, shared)?;
    crypto::install(native, shared)?;
    encoding::install(native)?;
    fetch::install(native, shared)?;
    file::install(native, shared)?;
    fs::install(native)?;
    net::install(native, shared)?;
    os::install(native)?;
    process::install(native, shared)?;
    promises::install(native)?;
    segments::install(native)?;
    url::install(native)?;
    vm::install(native, shared)?;
    watch::install(native, shared)?;
    zlib::install(native, shared)?;
    zone::install(native)
}
