//! Reads a journal a line at a time, and leaves long answers and prompts on disk until they are needed.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::entries::{Entry, Header};
use crate::base::decode;
use crate::session::damaged;

/// The values in a longer line are not kept in memory.
const INLINE_BYTES: usize = 4096;

/// Where an entry is.
#[derive(Clone)]
pub(crate) struct Line {
    path: Arc<Path>,
    offset: u64,
    length: usize,
}

#[derive(Clone)]
pub(crate) enum Stored {
    InMemory(Value),
    /// The member of that name in that line.
    OnDisk(Line, &'static str),
}

/// How far a journal has been read: the bytes and the number of its whole lines.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bookmark {
    pub(in crate::workflow) offset: u64,
    lines: usize,
}

pub(crate) struct Entries<R> {
    reader: R,
    /// The last line that was read, and its number.
    line: Line,
    number: usize,
}

/// The error for a journal whose first write was cut off.
pub(in crate::workflow) fn never_began(path: &Path) -> io::Error {
    let fix = "fix: delete it with `qdsh workflow remove`, and start it again";
    damaged(path, 1, format_args!("the run was cut off before it began\n  {fix}"))
}

impl<R: BufRead> Entries<R> {
    pub(in crate::workflow) fn new(path: &Path, reader: R) -> io::Result<(Header, Self)> {
        let mut entries = Self::after(Bookmark::default(), path, reader);
        let header = Header::parse(path, &entries.next_line()?.ok_or_else(|| never_began(path))?)?;
        Ok((header, entries))
    }

    /// `reader` must stand at the bookmark.
    pub(in crate::workflow) fn after(Bookmark { offset, lines }: Bookmark, path: &Path, reader: R) -> Self {
        Self { reader, line: Line { path: path.into(), offset, length: 0 }, number: lines }
    }

    pub(in crate::workflow) fn bookmark(&self) -> Bookmark {
        Bookmark { offset: self.line.offset + self.line.length as u64, lines: self.number }
    }

    /// Skips blank lines. A last line with no end is a write that has not finished.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        loop {
            let mut bytes = Vec::new();
            self.reader.read_until(b'\n', &mut bytes)?;
            if !bytes.ends_with(b"\n") {
                return Ok(None);
            }
            self.line.offset += self.line.length as u64;
            self.line.length = bytes.len();
            self.number += 1;
            let text = decode(&bytes).map_err(|error| damaged(&self.line.path, self.number, error))?;
            if !text.trim().is_empty() {
                return Ok(Some(text));
            }
        }
    }
}

impl<R: BufRead> Iterator for Entries<R> {
    type Item = io::Result<(Entry, Line)>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.next_line().transpose()?.and_then(|text| {
            serde_json::from_str(&text).map_err(|error| {
                let advice = "delete that line to lose only what it recorded";
                damaged(
                    &self.line.path,
                    self.number,
                    format_args!("the journal is damaged ({error}); {advice}"),
                )
            })
        });
        Some(entry.map(|entry| (entry, self.line.clone())))
    }
}

impl Line {
    /// `value` is the member `name` of this line.
    pub(in crate::workflow) fn store(&self, name: &'static str, value: Value) -> Stored {
        if self.length <= INLINE_BYTES { Stored::InMemory(value) } else { Stored::OnDisk(self.clone(), name) }
    }
}

impl Stored {
    pub(in crate::workflow) fn load(self) -> io::Result<Value> {
        match self {
            Self::InMemory(value) => Ok(value),
            Self::OnDisk(Line { path, offset, length }, name) => {
                let (mut file, mut bytes) = (File::open(path)?, vec![0; length]);
                file.seek(io::SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                Ok(serde_json::from_slice::<Value>(&bytes)?
                    .get_mut(name)
                    .map(Value::take)
                    .unwrap_or_default())
            }
        }
    }
}

impl Default for Stored {
    fn default() -> Self {
        Self::InMemory(Value::Null)
    }
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::InMemory(value) => value.serialize(serializer),
            Self::OnDisk(..) => self.clone().load().map_err(serde::ser::Error::custom)?.serialize(serializer),
        }
    }
}
