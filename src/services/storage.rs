//! The files of plugins' storage. Each unit is a JSON Lines file that any number of processes read and append to.
//!
//! This module knows nothing of the lines but that the first one is different in each rewrite of the file. A write names
//! the [`Cursor`] that its author has read up to, and is refused if the file has moved on.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{Home, os};
use crate::config::replace_file;
use crate::session::JsonlFile;

/// Plugins hold a unit in memory whole.
pub(crate) const MAX_BYTES: u64 = 64 << 20;

/// How far a file has been read. The default is the end of a file that does not exist.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    header: String,
    offset: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct Unread {
    cursor: Cursor,
    /// The lines after the old cursor, or if the header is another, all after the header.
    lines: String,
}

impl Unread {
    fn after(known: &Cursor, file: impl Read + Seek, size: u64) -> io::Result<Self> {
        let (mut file, mut header, mut rest) = (BufReader::new(file), String::new(), Vec::new());
        let first = file.read_line(&mut header)? as u64;
        let start = if header == known.header && known.offset <= size { known.offset } else { first };
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut rest)?;
        // What follows the last newline is a write that is under way, or was cut off.
        rest.truncate(memchr::memrchr(b'\n', &rest).map_or(0, |last| last + 1));
        let cursor = Cursor { header, offset: start + rest.len() as u64 };
        Ok(Self { cursor, lines: String::from_utf8(rest).map_err(io::Error::other)? })
    }
}

pub(crate) struct UnitFile {
    folder: PathBuf,
    pub path: PathBuf,
}

impl UnitFile {
    pub(crate) fn named(home: &Home, name: &str) -> io::Result<Self> {
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if name.is_empty() || !is_plain || os::check_name(name).is_err() {
            return Err(io::Error::other(format!("{name:?} cannot be the name of a storage unit")));
        }
        let folder = home.state().join("storages");
        Ok(Self { path: folder.join(format!("{name}.jsonl")), folder })
    }

    /// It needs no lock, since whole lines never change in a file that is open.
    pub(crate) fn read_after(&self, known: &Cursor) -> io::Result<Unread> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Unread::default()),
            opened => opened?,
        };
        let size = file.metadata()?.len();
        check_size(size)?;
        Unread::after(known, file, size)
    }

    /// Appends `lines` and syncs them. With a `header`, they replace the file instead.
    /// Gives `None`, and writes nothing, unless the file ends at `known`.
    pub(crate) fn write(
        &self,
        known: Cursor,
        header: Option<String>,
        lines: &str,
    ) -> io::Result<Option<Cursor>> {
        os::create_private_folder(&self.folder)?;
        let lock = os::lock_folder(&self.folder)?;
        if self.read_after(&known)?.cursor != known {
            return Ok(None);
        }
        let offset = header.as_ref().map_or(known.offset, |header| header.len() as u64) + lines.len() as u64;
        check_size(offset)?;
        if let Some(header) = &header {
            replace_file(&self.path, format!("{header}{lines}").as_bytes())?;
            // On Unix the lock is the folder itself, so this makes the rename durable.
            lock.sync_all()?;
        } else {
            let mut file = JsonlFile::open_at_end(&self.path)?;
            file.append(lines.as_bytes())?;
            file.syncer()()?;
        }
        Ok(Some(Cursor { header: header.unwrap_or(known.header), offset }))
    }
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("a storage unit holds at most {} MiB", MAX_BYTES >> 20);
    Err(io::Error::new(ErrorKind::FileTooLarge, message))
}
