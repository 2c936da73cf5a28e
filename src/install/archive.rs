//! Unpacks a tarball in memory.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::{Archive, EntryType};

use super::files::{Collector, Files, MAX_BYTES, MAX_ENTRIES, escapes, too_large};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The limit on the decompressed stream: the files plus their headers. It also bounds long names and skipped entries.
const MAX_STREAM_BYTES: u64 = MAX_BYTES + 2048 * MAX_ENTRIES as u64;

/// As with npm, the first folder of every path is dropped, whatever its name.
pub(super) fn unpack(bytes: &[u8]) -> io::Result<Files> {
    let stream: Box<dyn Read> =
        if bytes.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let mut stream = stream.take(MAX_STREAM_BYTES);
    // Read to the end, since gzip's checksum comes after the last entry.
    let files = collect(&mut stream).and_then(|files| io::copy(&mut stream, &mut io::sink()).map(|_| files));
    if stream.limit() == 0 { Err(too_large()) } else { files }
}

fn collect(stream: impl Read) -> io::Result<Files> {
    let mut files = Collector::default();
    for entry in Archive::new(stream).entries()? {
        let entry = entry.map_err(|_| io::Error::other("it is damaged, or not a tarball"))?;
        files.count_entry()?;
        if entry.size() > MAX_BYTES {
            return Err(too_large());
        }
        let path = strip_top_folder(&entry.path()?)?;
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => {}
            _ if path.as_os_str().is_empty() => {}
            EntryType::Regular | EntryType::Continuous => {
                let is_executable = entry.header().mode().unwrap_or(0) & 0o111 != 0;
                files.file(&path, entry.size(), is_executable, entry)?;
            }
            EntryType::Symlink => files.symlink(&path, &target)?,
            EntryType::Link => files.link(&path, &strip_top_folder(&target)?)?,
            _ => return Err(io::Error::other(format!("{} is not a plain file", path.display()))),
        }
    }
    files.finish()
}

fn strip_top_folder(path: &Path) -> io::Result<PathBuf> {
    if path.components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(escapes(path));
    }
    Ok(path.components().skip(1).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tar::Header;

    use super::*;
    use crate::install::fuzz::tarball;

    fn refusal(bytes: &[u8]) -> String {
        unpack(bytes).unwrap_err().to_string()
    }

    #[test]
    fn links_inside_become_copies() {
        let files = unpack(&tarball(&[
            (EntryType::Symlink, "p/chain", "lib/a"),
            (EntryType::Symlink, "p/lib", "src/../src"),
            (EntryType::Regular, "p/src/a", "text"),
            (EntryType::Link, "p/hard", "p/src/a"),
        ]));
        let files = files.unwrap();
        for path in ["chain", "lib/a", "src/a", "hard"] {
            assert_eq!(files.get(Path::new(path)), Some(&b"text"[..]), "{path}");
        }
    }

    #[test]
    fn escapes_are_refused() {
        for entry in [
            (EntryType::Regular, "p/../a", ""),
            (EntryType::Regular, "/a/b", ""),
            (EntryType::Symlink, "p/a", "../b"),
            (EntryType::Symlink, "p/a", "/b"),
            (EntryType::Link, "p/a", "/b/c"),
        ] {
            assert!(refusal(&tarball(&[entry])).contains("leads out"), "{entry:?}");
        }
    }

    #[test]
    fn limits_refuse_by_the_headers() {
        let mut header = Header::new_gnu();
        header.set_path("p/huge").unwrap();
        header.set_size(MAX_BYTES + 1);
        header.set_cksum();
        assert!(refusal(header.as_bytes()).contains("256 MiB"));
        let folder = &tarball(&[(EntryType::Directory, "p/a", "")])[..512];
        assert!(refusal(&folder.repeat(MAX_ENTRIES + 1)).contains("50000 files"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn files_come_back(files in prop::collection::btree_map("([ab]/){0,3}[x-zé]{1,3}", ".{0,600}", 0..6)) {
            let entries = files.iter().map(|(path, text)| (EntryType::Regular, format!("p/{path}"), text.clone()));
            let unpacked = unpack(&tarball(&entries.collect::<Vec<_>>())).unwrap();
            prop_assert_eq!(unpacked.paths().count(), files.len());
            for (path, text) in files {
                prop_assert_eq!(unpacked.get(Path::new(&path)), Some(text.as_bytes()));
            }
        }

        #[test]
        fn nothing_gets_outside(
            entries in prop::collection::vec((
                prop::sample::select(vec![EntryType::Regular, EntryType::Symlink, EntryType::Link]),
                r"(p|p|p|p|\.|)(/(a|b|c|a|b|c|\.|\.\.)){1,3}",
                r"(p|a|b|\.\.|)(/(a|b|\.\.)){0,2}",
            ), 0..5),
            damage in prop::option::weighted(0.2, any::<(prop::sample::Index, u8)>()),
        ) {
            let mut bytes = tarball(&entries);
            if let Some((at, byte)) = damage {
                *at.get_mut(&mut bytes) = byte;
            }
            for path in unpack(&bytes).unwrap_or_default().paths() {
                prop_assert!(path.file_name().is_some());
                prop_assert!(path.components().all(|part| matches!(part, Component::Normal(_))), "{:?}", path);
            }
        }
    }
}
