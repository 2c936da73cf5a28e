//! Text files that people write, and places in them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use super::{Problem, os};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// Like [`decode_keeping_cr`], and a lone CR also ends a line if no LF does. Among lines that end in LF it is content,
/// as it is in a list that NULs separate.
pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    let text = decode_keeping_cr(bytes)?;
    let has_cr_lines = text.contains('\r') && !text.trim_end().contains(['\n', '\0']);
    Ok(if has_cr_lines { text.replace('\r', "\n") } else { text })
}

/// Decodes UTF-8, or the encoding that a byte order mark names, and turns CRLF into `\n`.
pub(crate) fn decode_keeping_cr(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text; save it as UTF-8")),
    }
}

pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    decode(&read_bytes(path)?)
}

/// Like [`fs::read`], within the limit for a file that people write.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(path, MAX_FILE_BYTES)
}

/// `most_bytes` is a whole number of MiB.
pub(crate) fn read_at_most(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    check_size(metadata.len(), most_bytes)?;
    read_stream(File::open(path)?, most_bytes)
}

fn read_stream(reader: impl Read, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(most_bytes + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, most_bytes).map(|()| bytes)
}

pub(crate) fn check_size(bytes: u64, most_bytes: u64) -> io::Result<()> {
    if bytes <= most_bytes {
        return Ok(());
    }
    let message = format!("it is larger than the limit of {} MiB", most_bytes >> 20);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

#[derive(Debug)]
pub(crate) struct SourceFile {
    /// How messages name it.
    pub name: String,
    /// Absolute, or `None` for stdin or a file inside the binary.
    pub path: Option<PathBuf>,
    pub text: String,
}

impl SourceFile {
    pub(crate) fn read(path: &Path) -> Result<Arc<Self>, Problem> {
        let unreadable = |error| Problem::new(format!("cannot read {}: {error}", path.display()));
        let text = read_text(path).map_err(unreadable)?;
        let absolute = std::path::absolute(path).map_err(unreadable)?;
        Ok(Arc::new(Self { name: path.display().to_string(), path: Some(absolute), text }))
    }

    pub(crate) fn read_stdin() -> Result<Arc<Self>, Problem> {
        let text = read_stream(io::stdin(), MAX_FILE_BYTES)
            .and_then(|bytes| decode(&bytes))
            .map_err(|error| Problem::new(format!("cannot read stdin: {error}")))?;
        Ok(Arc::new(Self { name: "stdin".to_owned(), path: None, text }))
    }

    /// `None` only if the file does not exist. An unreadable file or a broken link is an error: it may define a guard.
    pub(crate) fn read_if_present(path: &Path) -> Result<Option<Arc<Self>>, Problem> {
        match path.symlink_metadata().map_err(|error| error.kind()) {
            Err(io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            _ => Self::read(path).map(Some),
        }
    }

    pub(crate) fn embedded(name: &str, text: &str) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), path: None, text: text.to_owned() })
    }
}

/// A place in a file. Lines count from 1 and columns from 0.
#[derive(Clone, Debug)]
pub(crate) struct Position {
    pub file: Arc<SourceFile>,
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub(crate) fn line_of(file: &Arc<SourceFile>, line: usize) -> Self {
        Self { file: file.clone(), line, column: 0 }
    }

    /// Whether both are the same position in the same file, even if it was read by different paths.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let identity = |Self { file, line, column }: &Self| {
            let real = file.path.as_ref().and_then(|path| os::canonicalize(path).ok());
            (real.unwrap_or_else(|| file.name.clone().into()), *line, *column)
        };
        identity(self) == identity(other)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line)
    }
}
