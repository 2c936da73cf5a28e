//! Fuzz checks for tarballs, the ways to name a package, and `.npmrc`.

use std::path::{Component, Path};

use tar::{EntryType, Header};

use super::archive::unpack;
use super::files::MAX_BYTES;
use super::npmrc;
use super::source::{PackageRequest, Source};

const BLOCK_BYTES: usize = 512;

/// Writes the header's fields directly, since the builder refuses bad paths. `text` is content or target.
pub(super) fn tarball<S: AsRef<str>>(entries: &[(EntryType, S, S)]) -> Vec<u8> {
    let fill =
        |field: &mut [u8], text: &str| field.iter_mut().zip(text.bytes()).for_each(|(to, byte)| *to = byte);
    let mut builder = tar::Builder::new(Vec::new());
    for (kind, path, text) in entries {
        let (mut header, path, text) = (Header::new_gnu(), path.as_ref(), text.as_ref());
        let (content, target) =
            if kind.is_symlink() || kind.is_hard_link() { ("", text) } else { (text, "") };
        fill(&mut header.as_old_mut().name, path);
        fill(&mut header.as_old_mut().linkname, target);
        header.set_entry_type(*kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Fixes the checksum of each block that looks like a header, since random input would almost never pass it.
fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for block in bytes.chunks_exact_mut(BLOCK_BYTES) {
        let mut header = Header::from_byte_slice(block).clone();
        if header.cksum().is_ok() {
            header.set_cksum();
            block.copy_from_slice(header.as_bytes());
        }
    }
    bytes
}

fn stays_inside(bytes: &[u8]) -> bool {
    let Ok(files) = unpack(bytes) else { return false };
    assert!(files.size() <= MAX_BYTES);
    for path in files.paths() {
        assert!(path.file_name().is_some(), "{path:?}");
        assert!(path.components().all(|part| matches!(part, Component::Normal(_))), "{path:?}");
    }
    true
}

/// No file lands outside the package.
/// The bytes are tried as a tarball, and as a list of entries with `TYPE PATH TEXT` on each line.
pub fn archive(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let entries = text.lines().filter_map(|line| {
        let (kind, rest) = line.split_once(' ')?;
        let (path, text) = rest.split_once(' ')?;
        Some((EntryType::new(kind.bytes().next()?), path, text))
    });
    stays_inside(&with_checksums(bytes)) | stays_inside(&tarball(&entries.collect::<Vec<_>>()))
}

/// Checks that no package's name leaves `node_modules`, and that git gets no option. Each line is a request.
pub(crate) fn packages(bytes: &[u8]) -> bool {
    let is_inside =
        |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    String::from_utf8_lossy(bytes).lines().all(|line| {
        let Ok(request) = PackageRequest::parse(line, Path::new("/nowhere")) else { return false };
        assert!(request.name.as_deref().is_none_or(is_inside));
        match &request.source {
            Source::Registry { name, .. } => assert!(is_inside(name)),
            Source::Git(git) => assert!(!git.url.starts_with('-') && !git.reference.starts_with('-')),
            Source::Path(..) | Source::Tarball(_) => {}
        }
        drop(request.source.range());
        true
    })
}

/// Checks that no part of a comment becomes a setting.
pub(crate) fn npmrc(bytes: &[u8]) -> bool {
    let settings = npmrc::parse(&String::from_utf8_lossy(bytes), |_| Some("value"));
    assert!(settings.iter().all(|(key, _)| !key.starts_with([';', '#'])));
    !settings.is_empty()
}
