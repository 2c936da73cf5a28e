//! Fuzz checks for git's list of worktrees and its version.

use super::{check_version, checked_out, fields, path_of};

/// Checks that each branch is found with its own worktree, whatever the folders are called.
pub(crate) fn git_worktrees(bytes: &[u8]) -> bool {
    let entry = |name: &[u8]| {
        [&b"worktree x\0detached\0\0worktree "[..], name, b"\0branch b\0locked ", name, b"\0\0"].concat()
    };
    let listed: Vec<u8> = fields(bytes).flat_map(entry).collect();
    assert!(checked_out(&listed).eq(fields(bytes).map(|name| (path_of(name), path_of(b"b")))));
    checked_out(bytes).count() > 0
}

/// Checks that what a vendor adds to the version changes nothing.
pub(crate) fn git_version(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    for (version, is_enough) in
        [("1.99", false), ("2.9", false), ("2.37", false), ("2.38", true), ("3.0", true)]
    {
        assert_eq!(check_version(&format!("git version {version}.{text}")).is_ok(), is_enough);
    }
    check_version(&text).is_ok()
}
