//! An append-only JSON Lines file with a single writer, used for session logs and run journals.
//!
//! An empty file counts as missing. A kill just after its creation leaves one, and so does a power cut before a sync.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::base::{decode, os};

/// The size limit of a file, which is read into memory whole.
const MAX_BYTES: u64 = 2 << 30;

pub(crate) struct JsonlFile {
    path: PathBuf,
    file: Arc<File>,
    /// The length in bytes of the complete lines. A partial line after them is truncated before the next write.
    length: u64,
    is_torn: bool,
    is_new: bool,
}

pub(super) fn with_path(path: &Path, verb: &str) -> impl Fn(io::Error) -> io::Error {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    move |error| {
        let fix = match error.kind() {
            StorageFull | QuotaExceeded => "\n  fix: make room on that disk",
            FileTooLarge if !os::WINDOWS => "\n  fix: raise `ulimit -f`",
            PermissionDenied | ReadOnlyFilesystem => {
                "\n  fix: set DSH_HOME to a folder that you can write to"
            }
            _ => "",
        };
        io::Error::new(error.kind(), format!("cannot {verb} {}: {error}{fix}", path.display()))
    }
}

fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).open(path)
}

fn only_if_empty(file: File) -> io::Result<File> {
    if file.metadata()?.len() == 0 { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
}

fn unless_empty(file: File) -> io::Result<File> {
    if file.metadata()?.len() > 0 {
        Ok(file)
    } else {
        Err(io::Error::new(io::ErrorKind::NotFound, "it is empty"))
    }
}

fn within_limit(file: File) -> io::Result<File> {
    if file.metadata()?.len() <= MAX_BYTES {
        return Ok(file);
    }
    let advice = "to keep its start, copy it and cut it off below that size";
    let message = format!("it is larger than the limit of {} GiB; {advice}", MAX_BYTES >> 30);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

fn locked(file: File, path: &Path) -> io::Result<File> {
    let is_free = |pause| {
        std::thread::sleep(Duration::from_millis(pause));
        os::try_lock(&file).is_ok()
    };
    // `is_in_use` in another process holds the lock too. It shares it, unlike a writer, and so is waited for longer.
    let while_shared = std::iter::repeat_n(10, 1000).take_while(|_| !JsonlFile::is_in_use(path));
    if [0, 5, 50].into_iter().chain(while_shared).any(is_free) {
        return Ok(file);
    }
    Err(io::Error::new(io::ErrorKind::WouldBlock, format!("{} is in use", path.display())))
}

/// The text up to the last newline, and its length in bytes. What follows is a torn or unfinished write.
pub(super) fn whole_lines(bytes: &[u8]) -> io::Result<(String, usize)> {
    let length = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
    Ok((decode(&bytes[..length])?, length))
}

/// The offset after the last newline, and whether anything follows it.
fn end_of_lines(mut file: &File) -> io::Result<(u64, bool)> {
    let (size, mut block) = (file.metadata()?.len(), [0; 8192]);
    let mut end = size;
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(io::SeekFrom::Start(start))?;
        file.read_exact(block)?;
        if let Some(last) = memchr::memrchr(b'\n', block) {
            end = start + last as u64 + 1;
            break;
        }
        end = start;
    }
    Ok((end, end < size))
}

impl JsonlFile {
    pub(crate) fn exists(path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.len() > 0)
    }

    /// Fails if the file exists. It will hold whatever an agent read, so only its owner may open it.
    pub(crate) fn create(path: &Path) -> io::Result<Self> {
        let open = || os::create_private(path);
        let file = match (open(), path.parent()) {
            (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
                os::create_private_folder(folder).and_then(|()| open())
            }
            (opened, _) => opened,
        };
        let file = match file {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.is_symlink() => {
                open_to_append(path).and_then(|file| locked(file, path))
            }
            file => file.and_then(|file| os::lock(&file).map(|()| file)),
        };
        // Only under the lock is it sure that no other process has written the file first.
        let file = file.and_then(only_if_empty).map_err(with_path(path, "create"))?;
        Ok(Self { path: path.to_owned(), file: Arc::new(file), length: 0, is_torn: false, is_new: true })
    }

    /// Opens and locks a file for appending, and returns its text. Fails with `WouldBlock` if another writer has it.
    pub(crate) fn open(path: &Path) -> io::Result<(Self, String)> {
        Ok((Self::open_at_end(path)?, Self::read(path)?))
    }

    /// Like [`open`](Self::open), but reads only what it needs to find the end of the last whole line.
    pub(crate) fn open_at_end(path: &Path) -> io::Result<Self> {
        let file = open_to_append(path).and_then(within_limit).map_err(with_path(path, "open"))?;
        let file = locked(file, path)?;
        let (length, is_torn) = end_of_lines(&file).map_err(with_path(path, "read"))?;
        Ok(Self { path: path.to_owned(), file: Arc::new(file), length, is_torn, is_new: false })
    }

    /// Keeps writers out until the result is dropped, whatever the file holds. Fails with `WouldBlock` if one has it.
    pub(super) fn lock(path: &Path) -> io::Result<File> {
        locked(File::open(path)?, path)
    }

    pub(crate) fn open_or_create(path: &Path) -> io::Result<Self> {
        if path.exists() { Self::open_at_end(path) } else { Self::create(path) }
    }

    /// The lines of a file that another process may be writing.
    pub(crate) fn read(path: &Path) -> io::Result<String> {
        let mut bytes = Vec::new();
        let read = Self::reader(path)?.read_to_end(&mut bytes);
        read.and_then(|_| Ok(whole_lines(&bytes)?.0)).map_err(with_path(path, "read"))
    }

    /// A buffered reader, for callers that do not need the whole file in memory.
    pub(crate) fn reader(path: &Path) -> io::Result<BufReader<File>> {
        let file = File::open(path).and_then(unless_empty).and_then(within_limit);
        file.map(BufReader::new).map_err(with_path(path, "read"))
    }

    pub(crate) fn is_in_use(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(os::try_lock_shared(&file), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Writes complete lines, without `fsync`. They survive a crash of this process, but not a power cut.
    pub(crate) fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let mend = if self.is_torn {
            os::with_write_access(&self.file, &self.path, |file| file.set_len(self.length))
        } else {
            Ok(())
        };
        let written = mend.and_then(|()| (&*self.file).write_all(lines));
        self.is_torn = written.is_err();
        written.map_err(with_path(&self.path, "write"))?;
        self.length += lines.len() as u64;
        Ok(())
    }

    /// Returns a blocking closure that syncs the file to disk.
    pub(crate) fn syncer(&self) -> impl FnOnce() -> io::Result<()> + Send + use<> {
        let (file, path) = (self.file.clone(), self.path.clone());
        move || file.sync_data().map_err(with_path(&path, "write"))
    }
}

impl Drop for JsonlFile {
    fn drop(&mut self) {
        // A new file whose first write failed would otherwise always be reported as damaged.
        if self.is_new && self.is_torn && self.is_empty() {
            let _ = std::fs::remove_file(&self.path);
        }
        // Closing alone would leave it locked while a process that is being spawned has a copy of the descriptor.
        let _ = os::unlock(&self.file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_ends_with_the_writer_although_its_descriptor_stays_open() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let writer = JsonlFile::create(&path).unwrap();
        let _copy = writer.file.try_clone().unwrap();
        assert!(JsonlFile::is_in_use(&path));
        drop(writer);
        assert!(!JsonlFile::is_in_use(&path));
    }

    #[test]
    fn only_an_empty_file_without_a_writer_is_created_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let refusal = || JsonlFile::create(&path).err().map(|error| error.kind());
        let first = JsonlFile::create(&path).unwrap();
        assert_eq!(refusal(), Some(io::ErrorKind::WouldBlock));
        drop(first);
        JsonlFile::create(&path).unwrap().append(b"1\n").unwrap();
        assert_eq!(refusal(), Some(io::ErrorKind::AlreadyExists));
        assert_eq!(JsonlFile::read(&path).unwrap(), "1\n");
    }
}
