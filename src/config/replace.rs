//! Replaces a file, so that a reader sees all of the old content or all of the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::base::os;

const BOM: &str = "\u{feff}";

/// Only its owner can read the new file.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = os::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = os::private_draft(folder, ".tmp")?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    os::persist(file, &path)
}

/// `text` with the line endings and the byte order mark of `original`.
pub(super) fn encoded_like(original: &[u8], text: &str) -> String {
    let bom = if original.starts_with(BOM.as_bytes()) { BOM } else { "" };
    let ending = if memchr::memmem::find(original, b"\r\n").is_some() {
        "\r\n"
    } else if original.contains(&b'\r') && !original.contains(&b'\n') {
        "\r"
    } else {
        "\n"
    };
    bom.to_owned() + &text.replace('\n', ending)
}
