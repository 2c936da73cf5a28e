//! Deduplicates the logs of a run's children: repeated values are stored once, in files named by their hash.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::lines::with_path;
use super::{Body, RequestHeader};
use crate::base::os;

/// How many recent values are cached in memory. The children of a run usually share only a few.
const REMEMBERED: usize = 32;
/// A shorter message is stored inline, since a separate file would cost more than it saves.
const SMALLEST_SHARED: usize = 512;

const FOLDER: &str = "shared";

pub(crate) struct Pool {
    folder: PathBuf,
    headers: Mutex<Vec<(Arc<RequestHeader>, String)>>,
    contents: Mutex<Vec<(Vec<crate::llm::Block>, String)>>,
}

/// Which member of an event's data lives in the pool, and under what name.
pub(super) struct Shared {
    pub member: &'static str,
    pub name: String,
}

/// Reads a pooled value that the log at `log` refers to.
pub(super) fn read(log: &Path, name: &str) -> io::Result<serde_json::Value> {
    let name = hex::encode(hex::decode(name).map_err(io::Error::other)?);
    let path = log.with_file_name(FOLDER).join(format!("{name}.json"));
    let json = fs::read(&path)
        .map_err(|error| io::Error::other(format!("cannot read {}: {error}", path.display())))?;
    Ok(serde_json::from_slice(&json)?)
}

impl Pool {
    /// The pool of the logs in `logs`.
    pub(crate) fn beside(logs: &Path) -> Arc<Self> {
        Arc::new(Self { folder: logs.join(FOLDER), headers: Mutex::default(), contents: Mutex::default() })
    }

    /// Stores the part of `body` that siblings are likely to repeat, if it has one.
    pub(super) fn share(&self, body: &Body) -> io::Result<Option<Shared>> {
        Ok(match body {
            Body::Request { header } => {
                Some(Shared { member: "header", name: self.name_of(header, &self.headers)? })
            }
            Body::User(message) if !message.source.is_user() && message.text().len() >= SMALLEST_SHARED => {
                Some(Shared { member: "content", name: self.name_of(&message.content, &self.contents)? })
            }
            _ => None,
        })
    }

    fn name_of<T: Clone + PartialEq + Serialize>(
        &self,
        value: &T,
        known: &Mutex<Vec<(T, String)>>,
    ) -> io::Result<String> {
        let mut known = known.lock();
        if let Some((_, name)) = known.iter().find(|(other, _)| other == value) {
            return Ok(name.clone());
        }
        let json = serde_json::to_vec(value)?;
        let name = hex::encode(&Sha256::digest(&json)[..16]);
        let path = self.folder.join(format!("{name}.json"));
        self.store(&path, &json).map_err(with_path(&path, "write"))?;
        known.truncate(REMEMBERED - 1);
        known.insert(0, (value.clone(), name.clone()));
        Ok(name)
    }

    fn store(&self, path: &Path, json: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = os::private_draft(&self.folder, ".tmp")?;
        file.as_file_mut().write_all(json)?;
        os::persist(file, path)
    }
}
