//! A file of JSON lines that one process appends to. Session logs and run journals are both of this kind.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::config::decode;

/// A file is read whole, into memory.
const MAX_BYTES: u64 = 2 << 30;

pub(crate) struct Lines {
    path: PathBuf,
    file: Arc<File>,
    /// Of the whole lines. Anything after them is cut off before the next write.
    length: u64,
    is_torn: bool,
    is_new: bool,
}

pub(super) fn named(path: &Path, verb: &str) -> impl Fn(io::Error) -> io::Error {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    move |error| {
        let fix = match error.kind() {
            StorageFull | QuotaExceeded => "\n  fix: make room on that disk",
            FileTooLarge => "\n  fix: raise `ulimit -f`",
            PermissionDenied | ReadOnlyFilesystem => {
                "\n  fix: set DSH_HOME to a folder that you can write to"
            }
            _ => "",
        };
        io::Error::new(error.kind(), format!("cannot {verb} {}: {error}{fix}", path.display()))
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

/// The text up to the last line end. What follows is a write that was cut short, or is still under way.
pub(super) fn whole_lines(bytes: &[u8]) -> io::Result<(String, usize)> {
    let length = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
    Ok((decode(&bytes[..length])?, length))
}

impl Lines {
    /// Fails if the file exists. It will hold whatever an agent read, so only its owner may open it.
    pub(crate) fn create(path: &Path) -> io::Result<Self> {
        let open = || File::options().append(true).create_new(true).mode(0o600).open(path);
        let file = match (open(), path.parent()) {
            (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
                DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| open())
            }
            (opened, _) => opened,
        };
        let file = file.and_then(|file| file.lock().map(|()| file)).map_err(named(path, "create"))?;
        Ok(Self { path: path.to_owned(), file: Arc::new(file), length: 0, is_torn: false, is_new: true })
    }

    /// Takes over a file, and gives its lines. The error is `WouldBlock` while another writer has it.
    pub(crate) fn open(path: &Path) -> io::Result<(Self, String)> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .open(path)
            .and_then(within_limit)
            .map_err(named(path, "open"))?;
        // Whoever only asks whether it is in use holds it for an instant.
        let is_free = |pause| {
            std::thread::sleep(Duration::from_millis(pause));
            file.try_lock().is_ok()
        };
        if ![0, 5, 50].into_iter().any(is_free) {
            return Err(io::Error::new(io::ErrorKind::WouldBlock, format!("{} is in use", path.display())));
        }
        let mut bytes = Vec::new();
        let (text, length) =
            file.read_to_end(&mut bytes).and_then(|_| whole_lines(&bytes)).map_err(named(path, "read"))?;
        let is_torn = length < bytes.len();
        Ok((
            Self {
                path: path.to_owned(),
                file: Arc::new(file),
                length: length as u64,
                is_torn,
                is_new: false,
            },
            text,
        ))
    }

    /// The lines of a file that another process may be writing.
    pub(crate) fn read(path: &Path) -> io::Result<String> {
        let mut bytes = Vec::new();
        let read = Self::reader(path)?.read_to_end(&mut bytes);
        read.and_then(|_| Ok(whole_lines(&bytes)?.0)).map_err(named(path, "read"))
    }

    /// For whoever wants only the first lines.
    pub(crate) fn reader(path: &Path) -> io::Result<BufReader<File>> {
        File::open(path).and_then(within_limit).map(BufReader::new).map_err(named(path, "read"))
    }

    pub(crate) fn is_in_use(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Hands whole lines to the operating system, where they outlive this process.
    pub(crate) fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let mend = if self.is_torn { self.file.set_len(self.length) } else { Ok(()) };
        let written = mend.and_then(|()| (&*self.file).write_all(lines));
        self.is_torn = written.is_err();
        written.map_err(named(&self.path, "write"))?;
        self.length += lines.len() as u64;
        Ok(())
    }

    /// Gives the work that makes the lines so far outlive a power cut. It blocks.
    pub(crate) fn syncer(&self) -> impl FnOnce() -> io::Result<()> + Send + use<> {
        let (file, path) = (self.file.clone(), self.path.clone());
        move || file.sync_data().map_err(named(&path, "write"))
    }
}

/// A file whose first lines could not be written would read as damaged ever after.
impl Drop for Lines {
    fn drop(&mut self) {
        if self.is_new && self.is_torn && self.is_empty() {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
