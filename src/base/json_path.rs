//! Serializes file paths that may not be UTF-8, which a JSON string cannot hold.
//!
//! As `#[serde(with)]`, this module stores such a path as the list of its bytes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::os;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum PathRepr {
    Text(String),
    Bytes(Vec<u8>),
}

impl PathRepr {
    fn of(path: &Path) -> Self {
        path.to_str().map_or_else(|| Self::Bytes(os::path_bytes(path).into()), |text| Self::Text(text.into()))
    }

    fn into_path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => os::path_from_bytes(&bytes),
        }
    }
}

pub(crate) fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    PathRepr::of(path).serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    PathRepr::deserialize(from).map(PathRepr::into_path)
}

/// For a path that is only shown.
pub(crate) fn lossy<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

pub(crate) mod list {
    use super::{Deserialize, Deserializer, PathBuf, PathRepr, Serializer};

    pub(crate) fn serialize<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(paths.iter().map(|path| PathRepr::of(path)))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(PathRepr::into_path).collect())
    }
}
