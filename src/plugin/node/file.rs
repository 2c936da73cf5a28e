//! Open files. JavaScript reaches only the descriptors that it opened, and a script its stdin.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{File, FileTimes};
use std::io::{self, Read, Write};
use std::rc::Rc;
use std::time::{Duration, UNIX_EPOCH};

use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::{Bytes, Json, Os, Text};
use super::{Shared, sys};

/// Keeps a huge or endless file from filling memory.
const MAX_READ: u64 = 512 << 20;

#[derive(Default)]
struct Files(RefCell<HashMap<i32, File>>);

impl Files {
    fn open(&self, path: &str, flags: u32, mode: u16) -> io::Result<i32> {
        sys::open(path, flags, mode).map(|file| self.keep(file))
    }

    fn duplicate(&self, fd: i32) -> io::Result<i32> {
        self.with(fd, File::try_clone).0.map(|file| self.keep(file))
    }

    fn keep(&self, file: File) -> i32 {
        let fd = sys::descriptor(&file);
        self.0.borrow_mut().insert(fd, file);
        fd
    }

    fn close(&self, fd: i32) -> io::Result<()> {
        self.0.borrow_mut().remove(&fd).map(drop).ok_or_else(not_open)
    }

    fn with<T>(&self, fd: i32, call: impl FnOnce(&File) -> io::Result<T>) -> Os<T> {
        Os(self.0.borrow().get(&fd).ok_or_else(not_open).and_then(call))
    }
}

fn not_open() -> io::Error {
    io::Error::from_raw_os_error(sys::EBADF)
}

fn read(mut file: &File, length: usize, position: Option<u64>) -> io::Result<Bytes> {
    let mut bytes = vec![0; length.min(MAX_READ as usize)];
    let count = match position {
        Some(position) => sys::read_at(file, &mut bytes, position)?,
        None => file.read(&mut bytes)?,
    };
    bytes.truncate(count);
    Ok(Bytes(bytes))
}

fn read_to_end(file: &File) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    // A device on Windows has no metadata.
    if file.metadata().is_ok_and(|file| file.len() > MAX_READ)
        || file.take(MAX_READ + 1).read_to_end(&mut bytes)? as u64 > MAX_READ
    {
        return Err(io::Error::from_raw_os_error(sys::EFBIG));
    }
    Ok(Bytes(bytes))
}

fn write(mut file: &File, bytes: &[u8], position: Option<u64>) -> io::Result<()> {
    match position {
        Some(position) => sys::write_at(file, bytes, position),
        None => file.write_all(bytes),
    }
}

/// The times are in seconds.
fn set_times(file: &File, accessed: f64, modified: f64) -> io::Result<()> {
    let time = |seconds: f64| {
        let span = Duration::try_from_secs_f64(seconds.abs()).ok()?;
        if seconds < 0.0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
    };
    let (accessed, modified) = time(accessed).zip(time(modified)).ok_or(io::ErrorKind::InvalidInput)?;
    file.set_times(FileTimes::new().set_accessed(accessed).set_modified(modified))
}

pub(super) fn install(native: &Object<'_>, shared: &Shared) -> rquickjs::Result<()> {
    let all = Rc::<Files>::default();
    if shared.is_program {
        all.0.borrow_mut().extend(sys::standard_input().ok().map(|stdin| (0, stdin)));
    }
    let files = Rc::clone(&all);
    native.set("dup", Func::from(move |fd| Os(files.duplicate(fd))))?;
    let files = Rc::clone(&all);
    native.set("open", Func::from(move |path: Text, flags, mode| Os(files.open(&path.0, flags, mode))))?;
    let files = Rc::clone(&all);
    native.set("close", Func::from(move |fd| Os(files.close(fd))))?;

    macro_rules! on_file {
        ($name:literal, |$file:ident $(, $arg:ident: $type:ty)*| $call:expr) => {
            let files = Rc::clone(&all);
            native.set($name, Func::from(move |fd $(, $arg: $type)*| files.with(fd, |$file| $call)))?;
        };
    }
    on_file!("read", |file, length: usize, at: Option<u64>| read(file, length, at));
    on_file!("readToEnd", |file| read_to_end(file));
    on_file!("write", |file, bytes: Bytes, at: Option<u64>| write(file, &bytes.0, at));
    on_file!("fstat", |file| sys::fstat(file).map(Json));
    on_file!("fsync", |file| file.sync_all());
    on_file!("ftruncate", |file, length: u64| file.set_len(length));
    on_file!("fchmod", |file, mode: u32| sys::fchmod(file, mode));
    on_file!("fchown", |file, user: Option<u32>, group: Option<u32>| sys::fchown(file, user, group));
    on_file!("futime", |file, accessed: f64, modified: f64| set_times(file, accessed, modified));
    Ok(())
}
