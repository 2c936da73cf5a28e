//! Opening and changing files. Of a mode, Windows keeps only whether the owner may write.

use std::fs::{self, File, FileTimes, Permissions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::windows::fs::{FileExt, FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_READONLY, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_WRITE_THROUGH, FILE_GENERIC_READ,
    FILE_GENERIC_WRITE, FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA,
};

use super::errors::{EEXIST, EINVAL, EISDIR, EPERM};

const O_WRONLY: i32 = 0x1;
const O_RDWR: i32 = 0x2;
const O_APPEND: i32 = 0x8;
const O_CREAT: i32 = 0x100;
const O_TRUNC: i32 = 0x200;
const O_EXCL: i32 = 0x400;
const O_SYNC: i32 = 0x0800_0000;

pub(crate) const OPEN_FLAGS: &[(&str, i32)] = &[
    ("O_RDONLY", 0),
    ("O_WRONLY", O_WRONLY),
    ("O_RDWR", O_RDWR),
    ("O_APPEND", O_APPEND),
    ("O_CREAT", O_CREAT),
    ("O_TRUNC", O_TRUNC),
    ("O_EXCL", O_EXCL),
    ("O_SYNC", O_SYNC),
];

const OWNER_WRITES: u32 = 0o200;
const W_OK: u8 = 2;

pub(crate) fn open(path: &str, flags: u32, mode: u16) -> io::Result<File> {
    let has = |flag: i32| flags.cast_signed() & flag != 0;
    let (writes, is_exclusive) = (has(O_WRONLY | O_RDWR), has(O_CREAT) && has(O_EXCL));
    let mut access = if has(O_WRONLY) { 0 } else { FILE_GENERIC_READ };
    if writes {
        access |= FILE_GENERIC_WRITE;
    }
    // A handle that may only add to the file writes at its end.
    if has(O_APPEND) && !has(O_TRUNC) {
        access &= !FILE_WRITE_DATA;
    }
    let folders_too = if writes { 0 } else { FILE_FLAG_BACKUP_SEMANTICS };
    let unbuffered = if has(O_SYNC) { FILE_FLAG_WRITE_THROUGH } else { 0 };
    let is_read_only = has(O_CREAT) && u32::from(mode) & OWNER_WRITES == 0;
    // `access_mode` overrides `write`, but std creates nothing without it.
    let opened = File::options()
        .write(true)
        .access_mode(access)
        .create(has(O_CREAT))
        .create_new(is_exclusive)
        .truncate(false)
        .custom_flags(folders_too | unbuffered)
        .attributes(if is_read_only { FILE_ATTRIBUTE_READONLY } else { 0 })
        .open(path);
    if opened.is_err() && writes && Path::new(path).is_dir() {
        return Err(io::Error::from_raw_os_error(if is_exclusive { EEXIST } else { EISDIR }));
    }
    let file = opened?;
    // A device such as `NUL` cannot be truncated, and has no length.
    if has(O_TRUNC) && file.metadata().is_ok_and(|file| file.len() > 0) {
        file.set_len(0)?;
    }
    Ok(file)
}

/// A handle fits in 32 bits, and is never 0, 1 or 2.
pub(crate) fn descriptor(file: &File) -> i32 {
    file.as_raw_handle().addr() as i32
}

pub(crate) fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<usize> {
    keeping_position(file, |file| file.seek_read(bytes, position))
}

pub(crate) fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    keeping_position(file, |mut file| {
        file.seek(SeekFrom::Start(position))?;
        file.write_all(bytes)
    })
}

fn keeping_position<T>(mut file: &File, call: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
    let position = file.stream_position()?;
    let result = call(file);
    file.seek(SeekFrom::Start(position))?;
    result
}

/// As in Node, this reads the read-only attribute and not the file's ACL.
pub(crate) fn access(path: &str, mode: u8) -> io::Result<()> {
    let file = fs::metadata(path)?;
    if mode & W_OK != 0 && file.is_file() && file.permissions().readonly() {
        return Err(io::Error::from_raw_os_error(EPERM));
    }
    Ok(())
}

fn with_mode(mut permissions: Permissions, mode: u32) -> Permissions {
    permissions.set_readonly(mode & OWNER_WRITES == 0);
    permissions
}

pub(crate) fn chmod(path: &str, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, with_mode(fs::metadata(path)?.permissions(), mode))
}

pub(crate) fn fchmod(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(with_mode(file.metadata()?.permissions(), mode))
}

/// As in Node, this does nothing: Windows has no numbers for users.
pub(crate) fn chown(_path: &str, _user: Option<u32>, _group: Option<u32>, _follow: bool) -> io::Result<()> {
    Ok(())
}

pub(crate) fn fchown(_file: &File, _user: Option<u32>, _group: Option<u32>) -> io::Result<()> {
    Ok(())
}

pub(crate) fn mkdir(path: &str, _mode: u32) -> io::Result<()> {
    fs::create_dir(path)
}

/// Also removes what Windows would refuse to: a link to a folder, and a read-only file.
pub(crate) fn unlink(path: &str) -> io::Result<()> {
    let file = fs::symlink_metadata(path)?;
    if file.file_type().is_symlink_dir() {
        return fs::remove_dir(path);
    }
    fs::remove_file(path).or_else(|error| {
        if !(file.is_file() && file.permissions().readonly()) {
            return Err(error);
        }
        chmod(path, OWNER_WRITES)?;
        fs::remove_file(path).inspect_err(|_| drop(fs::set_permissions(path, file.permissions())))
    })
}

/// `kind` is `file`, `dir` or `junction`. Without one, the link is of the same kind as its target.
pub(crate) fn symlink(target: &str, path: &str, kind: Option<&str>) -> io::Result<()> {
    // Windows does not follow a link whose target has forward slashes.
    let target = target.replace('/', "\\");
    let located = Path::new(path).parent().unwrap_or(Path::new("")).join(&target);
    match kind {
        Some("junction") => create_junction(&std::path::absolute(located)?, path),
        Some("dir") => symlink_dir(target, path),
        None if located.is_dir() => symlink_dir(target, path),
        Some("file") | None => symlink_file(target, path),
        Some(_) => Err(io::Error::from_raw_os_error(EINVAL)),
    }
}

fn create_junction(target: &Path, path: &str) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Err(io::Error::from_raw_os_error(EEXIST));
    }
    // A junction starts as an empty folder, which would stay behind on a file system that has no junctions.
    junction::create(target, path).inspect_err(|_| drop(fs::remove_dir(path)))
}

/// The times are in seconds.
pub(crate) fn utime(path: &str, accessed: f64, modified: f64) -> io::Result<()> {
    let time = |at: f64| {
        let span = Duration::try_from_secs_f64(at.abs()).ok()?;
        if at < 0.0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
    };
    let (accessed, modified) = time(accessed).zip(time(modified)).ok_or(io::ErrorKind::InvalidInput)?;
    File::options()
        .access_mode(FILE_WRITE_ATTRIBUTES)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)?
        .set_times(FileTimes::new().set_accessed(accessed).set_modified(modified))
}
