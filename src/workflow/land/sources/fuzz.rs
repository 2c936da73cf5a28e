//! The fuzz check for the copies of commits.

use super::Raw;

/// Checks that a copy has the message, author and original of its commit, and not its tree, parents or signature.
pub(crate) fn git_commit(bytes: &[u8]) -> bool {
    let header = |raw: &Raw, start: &str| {
        raw.lines().find(|line| line.starts_with(start.as_bytes())).map(<[u8]>::to_vec)
    };
    let commit = Raw::of(bytes);
    let text = [&b"id\n"[..], &commit.copy(b"C <c> 3 +0000")].concat();
    // Git's output comes without its last newline.
    let copy = Raw::of(text.strip_suffix(b"\n").unwrap());
    assert_eq!((copy.message, copy.subject()), (commit.message, commit.subject()));
    assert_eq!(copy.original(), commit.original());
    assert!(["author ", "encoding "].iter().all(|kept| header(&copy, kept) == header(&commit, kept)));
    assert!(["tree ", "parent ", "gpgsig", " "].iter().all(|dropped| header(&copy, dropped).is_none()));
    assert_eq!(header(&copy, "committer ").unwrap(), b"committer C <c> 3 +0000");
    header(&commit, "author ").is_some()
}
