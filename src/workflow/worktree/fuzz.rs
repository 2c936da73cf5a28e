//! Fuzz checks for the readers of git's output.
//!
//! Each reads its input as it is, and also as the names of files in output that is well formed.

use std::path::PathBuf;

use super::checkout::Status;
use super::commits::{parse_diff, parse_merge};
use super::{fields, path_of};

/// For each name in `bytes`, the name between `before` and `after`.
fn each_name(bytes: &[u8], before: &str, after: &str) -> Vec<u8> {
    fields(bytes).flat_map(|name| [before.as_bytes(), name, after.as_bytes()].concat()).collect()
}

fn names(bytes: &[u8]) -> Vec<PathBuf> {
    fields(bytes).map(path_of).collect()
}

/// Checks that no name or patch changes the counts, and that a rename gives both of its paths.
pub(crate) fn git_diff(bytes: &[u8]) -> bool {
    let (paths, change) = parse_diff(bytes);
    assert!(paths.len() <= 2 * change.files);
    let names = names(bytes);
    let (edits, renames) = (each_name(bytes, "2\t1\t", "\0"), each_name(bytes, "-\t-\t\0old\0", "\0"));
    let (read, counts) = parse_diff(&[&edits[..], &renames, b"0\t0\tlast\0\0", bytes].concat());
    let renamed = names.iter().flat_map(|name| ["old".into(), name.clone()]);
    assert_eq!(read, names.iter().cloned().chain(renamed).chain(["last".into()]).collect::<Vec<_>>());
    assert_eq!(
        (counts.files, counts.added, counts.removed),
        (2 * names.len() + 1, 2 * names.len(), names.len())
    );
    !change.diff.is_empty()
}

/// Checks that no name is lost or taken for a message.
pub(crate) fn git_merge(bytes: &[u8]) -> bool {
    let parse = |printed: &[u8]| parse_merge(printed, true, ["1111".into(), "2222".into()]);
    let messages = b"\x001\0a\0CONFLICT (contents)\0CONFLICT in 1111 and 2222\n\0";
    let merge = parse(&[&b"tree\0"[..], &each_name(bytes, "", "\0"), messages].concat());
    assert_eq!((merge.tree.as_str(), merge.conflicts), ("tree", Some(names(bytes))));
    assert_eq!(merge.messages, ["CONFLICT in the branch and your change"]);
    !parse(bytes).messages.is_empty()
}

/// Checks that an ignored file is no change, and that only a new folder is a nested repository.
pub(crate) fn git_status(bytes: &[u8]) -> bool {
    let ignored = Status::parse(&each_name(bytes, "!! ", "\0"));
    assert!(!ignored.has_changes && ignored.nested_repositories.is_empty());
    assert_eq!(ignored.ignored, names(bytes));
    let changed = Status::parse(&[each_name(bytes, " M ", "\0"), each_name(bytes, "?? ", "/\0")].concat());
    assert_eq!((changed.has_changes, changed.ignored.len()), (!ignored.ignored.is_empty(), 0));
    assert_eq!(changed.nested_repositories.len(), ignored.ignored.len());
    Status::parse(bytes).has_changes
}
