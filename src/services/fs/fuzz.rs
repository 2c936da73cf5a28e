//! The fuzz check for a model's edits.

use super::splice;
pub(crate) use super::walk::fuzz::{git_config, git_index};

/// Checks that an edit changes what a plain replacement would, line ends aside. The input is `OLD|NEW|FILE`.
pub(crate) fn edit(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let [old, new, file] = text.splitn(3, '|').collect::<Vec<_>>()[..] else { return false };
    if old.is_empty() {
        return false;
    }
    let bare = |text: &[u8]| str::from_utf8(text).unwrap().replace(['\r', '\u{feff}'], "");
    let (edited, matches) = splice::replace(file.as_bytes(), old, new);
    if !old.contains('\r') {
        let plain = file.replace("\r\n", "\n");
        assert_eq!(matches, plain.matches(old).count());
        assert_eq!(bare(&edited), bare(plain.replace(old, new).as_bytes()));
    }
    assert_eq!(bare(&splice::rewrite(file.as_bytes(), new)), bare(new.as_bytes()));
    let inserted = splice::insert(file.as_bytes(), 1, new);
    assert!(inserted.is_none_or(|inserted| bare(&inserted).contains(&bare(new.as_bytes()))));
    matches > 0
}
