//! The paths in git's index, of version 2, 3 or 4. See `gitformat-index(5)`.

use std::io;
use std::path::Path;

use bytes::Buf;

use super::Unreadable;
use crate::base::read_at_most;

const MAX_BYTES: u64 = 512 << 20;
/// An entry starts with this much about the file's times, mode and size.
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: u16 = 0x4000;

#[derive(Default)]
pub(super) struct Index {
    pub paths: Vec<Vec<u8>>,
    /// The file that holds the other entries of a split index.
    shared: Option<String>,
}

/// The tracked paths, sorted. A split index may add some that were tracked until lately.
pub(super) fn tracked(git_dir: &Path, hash_bytes: usize, unreadable: &Unreadable) -> Vec<Vec<u8>> {
    let read = |name: &str| {
        let file = git_dir.join(name);
        let bytes = unreadable.or_empty(&file, read_at_most(&file, MAX_BYTES));
        parse(&bytes, hash_bytes).unwrap_or_else(|| {
            if !bytes.is_empty() {
                unreadable.add(&file, &io::Error::other("it is damaged, or of an unknown version"));
            }
            Index::default()
        })
    };
    let Index { mut paths, shared } = read("index");
    paths.extend(shared.into_iter().flat_map(|name| read(&name).paths));
    paths.sort_unstable();
    paths
}

pub(super) fn parse(bytes: &[u8], hash_bytes: usize) -> Option<Index> {
    let mut rest = bytes.strip_prefix(b"DIRC")?;
    let version = rest.try_get_u32().ok().filter(|version| (2..=4).contains(version))?;
    let (mut index, mut path) = (Index::default(), Vec::new());
    for _ in 0..rest.try_get_u32().ok()? {
        let before = rest.len();
        rest.split_off(..STAT_BYTES + hash_bytes)?;
        if rest.try_get_u16().ok()? & HAS_MORE_FLAGS != 0 {
            rest.split_off(..2)?;
        }
        // Version 4 stores how the path differs from the one before, and has no padding.
        let kept = if version == 4 { path.len().checked_sub(varint(&mut rest)?)? } else { 0 };
        path.truncate(kept);
        path.extend_from_slice(rest.split_off(..memchr::memchr(0, rest)?)?);
        let zeros = if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 };
        rest.split_off(..zeros)?;
        index.paths.push(path.clone());
    }
    while rest.len() > hash_bytes {
        let (name, size) = (rest.split_off(..4)?, rest.try_get_u32().ok()?);
        let extension = rest.split_off(..size as usize)?;
        if name == b"link" {
            index.shared = Some(format!("sharedindex.{}", hex::encode(extension.get(..hash_bytes)?)));
        }
    }
    Some(index)
}

fn varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = rest.try_get_u8().ok()?;
        value = value.checked_add(usize::from(byte & 0x7F))?;
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
