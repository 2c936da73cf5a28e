//! File system calls that take a path.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::{Json, Os, Text};
use super::sys;
use crate::base::os;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("openFlags", Func::from(|| Json(open_flags())))?;
    native.set("access", Func::from(|path: Text, mode| Os(sys::access(&path.0, mode))))?;
    native.set("stat", Func::from(|path: Text| Os(sys::stat(&path.0).map(Json))))?;
    native.set("lstat", Func::from(|path: Text| Os(sys::lstat(&path.0).map(Json))))?;
    native.set("scandir", Func::from(|path: Text| Os(scandir(&path.0))))?;
    native.set("mkdir", Func::from(|path: Text, mode| Os(sys::mkdir(&path.0, mode))))?;
    native.set("rmdir", Func::from(|path: Text| Os(fs::remove_dir(path))))?;
    native.set("rm", Func::from(|path: Text| Os(fs::remove_dir_all(path))))?;
    native.set("unlink", Func::from(|path: Text| Os(sys::unlink(&path.0))))?;
    native.set("rename", Func::from(|from: Text, to: Text| Os(fs::rename(from, to))))?;
    native.set("copyfile", Func::from(|from: Text, to: Text| Os(copy(&from.0, &to.0))))?;
    native.set("link", Func::from(|from: Text, to: Text| Os(fs::hard_link(from, to))))?;
    let symlink = |target: Text, path: Text, kind: Option<String>| {
        Os(sys::symlink(&target.0, &path.0, kind.as_deref()))
    };
    native.set("symlink", Func::from(symlink))?;
    native.set("readlink", Func::from(|path: Text| Os(readlink(&path.0))))?;
    native.set("realpath", Func::from(|path: Text| Os(os::canonicalize(path).map(path_text))))?;
    native.set("chmod", Func::from(|path: Text, mode| Os(sys::chmod(&path.0, mode))))?;
    for (name, follow) in [("chown", true), ("lchown", false)] {
        native.set(
            name,
            Func::from(move |path: Text, user, group| Os(sys::chown(&path.0, user, group, follow))),
        )?;
    }
    let utime = |path: Text, accessed, modified| Os(sys::utime(&path.0, accessed, modified));
    native.set("utime", Func::from(utime))
}

fn open_flags() -> BTreeMap<&'static str, i32> {
    sys::OPEN_FLAGS.iter().copied().collect()
}

fn path_text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}

fn readlink(path: &str) -> io::Result<String> {
    Ok(os::plain(&fs::read_link(path)?).to_string_lossy().into_owned())
}

fn copy(from: &str, to: &str) -> io::Result<()> {
    if fs::metadata(from)?.is_dir() {
        return Err(io::Error::from_raw_os_error(sys::EISDIR));
    }
    let id = |path: &str| os::FileInfo::at(path.as_ref()).map(|file| file.id());
    // Copying a file onto itself would empty it.
    if id(to).ok() == Some(id(from)?) {
        return Ok(());
    }
    fs::copy(from, to).map(drop)
}

fn scandir(path: &str) -> io::Result<Vec<String>> {
    let names = fs::read_dir(path)?.map(|entry| Ok(path_text(entry?.file_name().into())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
