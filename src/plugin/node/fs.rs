//! File system calls that take a path.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;

use rquickjs::Object;
use rquickjs::function::Func;
use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps};
use serde_json::{Value, json};

use super::convert::{Json, Os, Text, constants};
use crate::base::os;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("openFlags", Func::from(|| Json(open_flags())))?;
    native.set("access", Func::from(|path: Text, mode| Os(access(&path.0, mode))))?;
    native.set("stat", Func::from(|path: Text| Os(fs::metadata(path).map(stats))))?;
    native.set("lstat", Func::from(|path: Text| Os(fs::symlink_metadata(path).map(stats))))?;
    native.set("scandir", Func::from(|path: Text| Os(scandir(&path.0))))?;
    native.set("mkdir", Func::from(|path: Text, mode| Os(fs::DirBuilder::new().mode(mode).create(path))))?;
    native.set("rmdir", Func::from(|path: Text| Os(fs::remove_dir(path))))?;
    native.set("rm", Func::from(|path: Text| Os(fs::remove_dir_all(path))))?;
    native.set("unlink", Func::from(|path: Text| Os(fs::remove_file(path))))?;
    native.set("rename", Func::from(|from: Text, to: Text| Os(fs::rename(from, to))))?;
    native.set("copyfile", Func::from(|from: Text, to: Text| Os(copy(&from.0, &to.0))))?;
    native.set("link", Func::from(|from: Text, to: Text| Os(fs::hard_link(from, to))))?;
    native.set("symlink", Func::from(|target: Text, path: Text| Os(symlink(target, path))))?;
    native.set("readlink", Func::from(|path: Text| Os(fs::read_link(path).map(path_text))))?;
    native.set("realpath", Func::from(|path: Text| Os(os::canonicalize(path).map(path_text))))?;
    native.set("chmod", Func::from(|path: Text, mode| Os(chmod(&path.0, mode))))?;
    native.set("utime", Func::from(|path: Text, accessed, modified| Os(utime(&path.0, accessed, modified))))
}

fn open_flags() -> BTreeMap<&'static str, i32> {
    BTreeMap::from(constants! {
        O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY O_NOFOLLOW O_SYNC
        O_DSYNC O_NONBLOCK
    })
}

fn path_text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}

fn access(path: &str, mode: u8) -> io::Result<()> {
    Ok(rustix::fs::access(path, Access::from_bits_truncate(mode.into()))?)
}

fn chmod(path: &str, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

fn copy(from: &str, to: &str) -> io::Result<()> {
    let source = fs::metadata(from)?;
    if source.is_dir() {
        return Err(io::Error::from_raw_os_error(libc::EISDIR));
    }
    // Copying a file onto itself would empty it.
    if fs::metadata(to).is_ok_and(|target| (target.dev(), target.ino()) == (source.dev(), source.ino())) {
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

/// The times are in seconds.
fn utime(path: &str, accessed: f64, modified: f64) -> io::Result<()> {
    let time = |at: f64| Timespec { tv_sec: at.floor() as _, tv_nsec: (at.rem_euclid(1.0) * 1e9) as _ };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
}

pub(super) fn stats(file: Metadata) -> Json<Value> {
    let millis = |seconds: i64, nanos: i64| seconds as f64 * 1e3 + nanos as f64 / 1e6;
    let born = file.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Json(json!({
        "dev": file.dev(), "mode": file.mode(), "nlink": file.nlink(), "uid": file.uid(), "gid": file.gid(),
        "rdev": file.rdev(), "blksize": file.blksize(), "ino": file.ino(), "size": file.size(),
        "blocks": file.blocks(),
        "atimeMs": millis(file.atime(), file.atime_nsec()),
        "mtimeMs": millis(file.mtime(), file.mtime_nsec()),
        "ctimeMs": millis(file.ctime(), file.ctime_nsec()),
        "birthtimeMs": born.unwrap_or_default().as_secs_f64() * 1e3,
    }))
}
