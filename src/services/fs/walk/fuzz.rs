//! Fuzz checks for the readers of git's files.

use super::{git_config, git_index};

/// Checks that an index which is accepted gives each path that it announces. The input is its entries.
pub(crate) fn git_index(bytes: &[u8]) -> bool {
    let mut is_accepted = false;
    for (version, count) in [(2, 1), (3, 2), (4, 1), (4, 3)] {
        let index = [&b"DIRC"[..], &[0, 0, 0, version, 0, 0, 0, count], bytes].concat();
        let Some(index) = git_index::parse(&index, 20) else { continue };
        assert_eq!(index.paths.len(), usize::from(count));
        assert!(index.paths.iter().all(|path| !path.contains(&0)));
        is_accepted = true;
    }
    is_accepted
}

/// Checks that any value is read back as it was written between quotes.
pub(crate) fn git_config(bytes: &[u8]) -> bool {
    for (_, _, value) in git_config::settings(&String::from_utf8_lossy(bytes)) {
        let written = format!("[a] b = \"{}\" # note", value.replace('\\', r"\\").replace('"', r#"\""#));
        assert_eq!(git_config::settings(&written).collect::<Vec<_>>(), [("a", "b".to_owned(), value)]);
    }
    true
}
