//! Model replies stored by request hash, so that `--reuse` need not send the same request again.
//!
//! A line of `replies.jsonl` is `["KEY",REPLY]`. The key is at a fixed offset, so indexing parses no JSON.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::store::Folder;
use crate::base::Home;
use crate::llm::{Fingerprint, Reply};
use crate::session::JsonlFile;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 16]);

impl Key {
    /// Identical requests get separate keys, since a script may want independent samples. `occurrence` numbers
    /// identical `agent()` calls, and `repeat` numbers identical requests within one child.
    pub(super) fn new(request: &Fingerprint, occurrence: u32, repeat: u32) -> Self {
        let digest = Sha256::new().chain_update(request).chain_update(occurrence.to_le_bytes());
        Self(
            *digest
                .chain_update(repeat.to_le_bytes())
                .finalize()
                .first_chunk()
                .expect("a digest has 32 bytes"),
        )
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let mut key = [0; 16];
        hex::decode_to_slice(line.get(2..34)?, &mut key).ok().map(|()| Self(key))
    }

    pub(super) fn write(self, reply: &Reply, lines: &mut Vec<u8>) {
        serde_json::to_writer(&mut *lines, &(hex::encode(self.0), reply))
            .expect("a reply holds only JSON data");
        lines.push(b'\n');
    }
}

struct Place {
    file: usize,
    offset: u64,
    length: usize,
}

/// An index of the replies of earlier runs in one workspace. A reply is read from disk only when it is needed.
#[derive(Default)]
pub(super) struct ReplyCache {
    files: Vec<PathBuf>,
    places: HashMap<Key, Place>,
}

impl ReplyCache {
    /// A run that cannot be read is skipped, so its requests are sent again.
    pub(super) fn of_workspace(home: &Home, cwd: &Path) -> Self {
        let runs = Folder::all(home).into_iter().filter_map(|folder| Some((folder.header().ok()?, folder)));
        let mut runs: Vec<_> = runs.filter(|(header, _)| header.cwd == cwd).collect();
        runs.sort_by_key(|(header, _)| header.created_at);
        let mut reply_cache = Self::default();
        for (_, folder) in runs {
            if let Err(error) = reply_cache.index(folder.replies()) {
                tracing::debug!(run = folder.id, %error, "no replies to reuse");
            }
        }
        reply_cache
    }

    fn index(&mut self, path: PathBuf) -> io::Result<()> {
        let (mut reader, file) = (JsonlFile::reader(&path)?, self.files.len());
        self.files.push(path);
        let (mut line, mut offset) = (Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.places
                .extend(Key::of_line(&line).map(|key| (key, Place { file, offset, length: line.len() })));
            offset += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    pub(super) fn get(&self, key: Key) -> Option<Reply> {
        let place = self.places.get(&key)?;
        let mut line = vec![0; place.length];
        File::open(&self.files[place.file]).ok()?.read_exact_at(&mut line, place.offset).ok()?;
        serde_json::from_slice::<(&str, Reply)>(&line).ok().map(|(_, reply)| reply)
    }
}
