//! Source files as a server is given them: with the lines and columns that `read` shows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::ServerConfig;
use crate::agent::ToolError;
use crate::base::Code;
use crate::sandbox::Policy;
use crate::services::fs::splice::BOM;
use crate::services::fs::{Fs, Target};
use crate::services::lsp::Position;

const QUOTED_CHARS: usize = 30;

pub(super) struct Document {
    pub path: PathBuf,
    pub language: String,
    pub text: String,
    had_bom: bool,
    had_lone_cr: bool,
}

impl Document {
    fn new(path: PathBuf, language: &str, bytes: &[u8]) -> Self {
        let (had_bom, mut bytes) =
            (bytes.starts_with(BOM), bytes.strip_prefix(BOM).unwrap_or(bytes).to_vec());
        // The protocol ends a line at a CR without an LF, and `read` and `grep` do not.
        let lone: Vec<_> =
            memchr::memchr_iter(b'\r', &bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).collect();
        lone.iter().for_each(|at| bytes[*at] = b' ');
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Self { path, language: language.to_owned(), text, had_bom, had_lone_cr: !lone.is_empty() }
    }

    pub(super) fn differs_from_disk(&self) -> bool {
        self.had_bom || self.had_lone_cr
    }

    /// Whether a server that read the file itself might give another position for a place on `line`.
    pub(super) fn may_be_miscounted(&self, line: u32) -> bool {
        self.had_lone_cr || (self.had_bom && line == 0)
    }

    /// The start of the text at `position`. A server would silently move a position that is out of range.
    pub(super) fn text_at(&self, Position { line, character }: Position) -> Result<String, String> {
        let (number, column) = (u64::from(line) + 1, u64::from(character) + 1);
        let Some(text) = self.text.lines().nth(line as usize) else {
            return Err(format!("line {number} is past its last line, {}", self.text.lines().count()));
        };
        let length = text.encode_utf16().count();
        if character as usize > length {
            return Err(format!("character {column} is past the end of line {number}, which has {length}"));
        }
        let mut passed = 0;
        let is_before = |next: &char| {
            passed += next.len_utf16();
            passed <= character as usize
        };
        Ok(text.chars().skip_while(is_before).take(QUOTED_CHARS).collect())
    }
}

/// Reads files for one caller, with that caller's rights.
pub(super) struct Documents<'a> {
    pub fs: Arc<dyn Fs>,
    pub policy: &'a Policy,
    pub config: &'a ServerConfig,
}

impl Documents<'_> {
    pub(super) async fn read(&self, target: &Target, language: &str) -> Result<Document, ToolError> {
        let info = self.fs.stat_file(target).await?.ok_or_else(|| target.not_found())?;
        let limit = self.config.max_document_bytes();
        if info.size > limit {
            let cause = format!("it has {} bytes, and `maxDocumentBytes` is {limit}", info.size);
            return Err(target.error(Code::FsTooLarge, cause));
        }
        let bytes = self.fs.read_whole(target, self.policy).await?;
        if bytes.contains(&0) {
            return Err(target.not_text());
        }
        Ok(Document::new(target.real.clone(), language, &bytes))
    }

    /// A file that the query did not name. If it cannot be read, the server is left to read it for itself.
    pub(super) async fn read_other(&self, path: &Path) -> Option<Document> {
        let language = self.config.extension_to_language.of(path)?;
        let target = self.fs.resolve(path.to_str()?, &self.policy.workspace).await.ok()?;
        self.read(&target, language).await.ok()
    }
}
