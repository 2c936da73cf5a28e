//! `fs.Stats` from what Windows knows of a file.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::OpenOptionsExt;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
};

use crate::base::os::FileInfo;
use crate::plugin::node::sys::{Stats, millis};

const S_IFDIR: u32 = 0o040_000;
const S_IFREG: u32 = 0o100_000;
const S_IFLNK: u32 = 0o120_000;
const BLOCK_BYTES: u64 = 512;

pub(crate) fn stat(path: &str) -> io::Result<Stats> {
    Ok(stats(&fs::metadata(path)?, info(path, 0)))
}

/// A junction counts as a symbolic link, as in Node.
pub(crate) fn lstat(path: &str) -> io::Result<Stats> {
    Ok(stats(&fs::symlink_metadata(path)?, info(path, FILE_FLAG_OPEN_REPARSE_POINT)))
}

pub(crate) fn fstat(file: &File) -> io::Result<Stats> {
    Ok(stats(&file.metadata()?, FileInfo::of(file).ok()))
}

/// `None` for a file that can be listed but not opened, such as the page file.
fn info(path: &str, flags: u32) -> Option<FileInfo> {
    let flags = flags | FILE_FLAG_BACKUP_SEMANTICS;
    FileInfo::of(&File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path).ok()?).ok()
}

fn stats(file: &Metadata, info: Option<FileInfo>) -> Stats {
    let kind = match file.file_type() {
        kind if kind.is_symlink() => S_IFLNK,
        kind if kind.is_dir() => S_IFDIR,
        _ => S_IFREG,
    };
    let mtime_ms = millis(file.modified());
    let changed = |info: &FileInfo| info.changed.0 as f64 * 1e3 + info.changed.1 as f64 / 1e6;
    let (dev, ino) = info.as_ref().map(FileInfo::id).unwrap_or_default();
    Stats {
        dev,
        mode: kind | if file.permissions().readonly() { 0o444 } else { 0o666 },
        nlink: info.as_ref().map_or(1, |info| info.links),
        uid: 0,
        gid: 0,
        rdev: 0,
        blksize: 4096,
        ino,
        size: file.len(),
        blocks: file.len().div_ceil(BLOCK_BYTES),
        atime_ms: millis(file.accessed()),
        mtime_ms,
        ctime_ms: info.as_ref().map_or(mtime_ms, changed),
        birthtime_ms: millis(file.created()),
    }
}
