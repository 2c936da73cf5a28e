//! One of dsh's logs as a file: JSON lines, plain or in a series of Zstandard frames.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use serde::Deserialize;
use serde_json::Value;

use super::records::parse_line;
use crate::session::damaged;

const NEWEST_VERSION: u32 = 4;
/// The size limit of a log, which is read into memory whole. It also applies to the copy, with its images.
pub(super) const MAX_BYTES: u64 = 1 << 30;
const MAX_HEADER_BYTES: u64 = 1 << 20;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OriginalHeader {
    pub version: u32,
    pub id: String,
    pub created_at: u64,
    pub cwd: Option<PathBuf>,
    pub agent_preset: Option<String>,
    /// The parent of a subagent, or the source of a fork.
    pub parent_session: Option<String>,
    origin: Option<String>,
    #[serde(default)]
    pub delegation_depth: u32,
    /// How many events came from `parent_session`. From version 2 on, an event marks that place.
    pub seed_length: Option<u64>,
}

impl OriginalHeader {
    pub(super) fn parse(path: &Path, line: &[u8]) -> io::Result<Self> {
        let foreign =
            |cause: &dyn Display| damaged(path, 1, format_args!("this is not a log of dsh: {cause}"));
        let value: Value = parse_line(line).map_err(|error| foreign(&error))?;
        if value["type"] != "session" {
            return Err(foreign(&"it does not start with the header of a session"));
        }
        if value.get("route").is_some() {
            return Err(foreign(&"qdsh wrote it, so `qdsh session show` reads it as it is"));
        }
        if let Some(version) = value["version"].as_u64().filter(|it| *it > u64::from(NEWEST_VERSION)) {
            let cause =
                format!("it has version {version}, and qdsh reads 0 to {NEWEST_VERSION}; upgrade qdsh");
            return Err(damaged(path, 1, cause));
        }
        Self::deserialize(value).map_err(|error| foreign(&error))
    }

    pub(super) fn subagent_of(&self) -> Option<&str> {
        let is_subagent = self.origin.as_deref() == Some("subagent") || self.delegation_depth > 0;
        self.parent_session.as_deref().filter(|_| is_subagent)
    }
}

pub(super) struct Original {
    pub path: PathBuf,
    pub header: OriginalHeader,
}

/// The lines of a log.
pub(super) struct Text {
    pub bytes: Vec<u8>,
    /// The last frame was incomplete, and is left out.
    pub is_torn: bool,
}

pub(super) fn too_large() -> io::Error {
    let message = format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}

impl Original {
    /// Reads the header alone.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let first_line = || {
            let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
            let text: Box<dyn Read> = match file.fill_buf()?.starts_with(&ZSTD_MAGIC) {
                true => Box::new(StreamingDecoder::new(file).map_err(io::Error::other)?),
                false => Box::new(file),
            };
            BufReader::new(text.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut line)?;
            io::Result::Ok(line)
        };
        let header = OriginalHeader::parse(path, &first_line().map_err(unreadable(path))?)?;
        Ok(Self { path: path.to_owned(), header })
    }

    pub(super) fn read(&self) -> io::Result<Text> {
        let read = || match self.path.metadata()?.len() {
            ..=MAX_BYTES => std::fs::read(&self.path),
            _ => Err(too_large()),
        };
        Text::unpack(&self.path, read().map_err(unreadable(&self.path))?)
    }
}

impl Text {
    pub(super) fn unpack(path: &Path, file: Vec<u8>) -> io::Result<Self> {
        if !file.starts_with(&ZSTD_MAGIC) {
            return Ok(Self { bytes: file, is_torn: false });
        }
        let (mut rest, mut bytes, mut decoder) = (&file[..], Vec::new(), FrameDecoder::new());
        while !rest.is_empty() {
            let (frame, length) = (rest, bytes.len());
            let unpacked = unpack_frame(&mut rest, &mut decoder, &mut bytes);
            if bytes.len() as u64 > MAX_BYTES {
                return Err(unreadable(path)(too_large()));
            }
            let cause = match unpacked {
                Ok(true) => continue,
                Ok(false) => "its checksum is wrong".to_owned(),
                // A write that was cut off ends early, or after a power cut is zeros. A damaged length also reads
                // past the end, but other frames follow it.
                Err(_)
                    if rest.is_empty() && memchr::memmem::find(&frame[1..], &ZSTD_MAGIC).is_none()
                        || frame.iter().all(|byte| *byte == 0) =>
                {
                    bytes.truncate(length);
                    return Ok(Self { bytes, is_torn: true });
                }
                Err(error) => error.to_string(),
            };
            let (line, offset) =
                (memchr::memchr_iter(b'\n', &bytes[..length]).count() + 1, file.len() - frame.len());
            let advice =
                format!("to import what came before, copy the first {offset} bytes and name the copy");
            return Err(damaged(
                path,
                line,
                format_args!("a compressed frame is damaged: {cause}; {advice}"),
            ));
        }
        Ok(Self { bytes, is_torn: false })
    }
}

/// Appends the content of the next frame, and says whether it matches the frame's checksum, if there is one.
fn unpack_frame(rest: &mut &[u8], decoder: &mut FrameDecoder, bytes: &mut Vec<u8>) -> io::Result<bool> {
    let frame = StreamingDecoder::new_with_decoder(rest, &mut *decoder).map_err(io::Error::other)?;
    frame.take(MAX_BYTES + 1 - bytes.len() as u64).read_to_end(bytes)?;
    Ok(decoder.get_checksum_from_data().is_none_or(|sum| Some(sum) == decoder.get_calculated_checksum()))
}
