//! How paths are spelled on Windows, and the names that it cannot hold. Elsewhere, every path is left as it is.

use std::borrow::Cow;
use std::path::{Component, Path, Prefix};

use super::{WINDOWS, plain};

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];

/// `path` with `/` between its names, as it is stored, hashed and shown to models on every system.
pub(crate) fn slashed(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    // After `\\?\`, a slash would be part of a name.
    if WINDOWS && !text.starts_with(r"\\?\") { text.replace('\\', "/").into() } else { text }
}

/// A path or a glob, with its drive written as canonical paths have it: `c:\x`, `\\?\C:\x` and Git Bash's `/c/x`
/// all start with `C:`.
pub(crate) fn with_drive(text: &str) -> Cow<'_, str> {
    let drive = |letter: &u8| char::from(letter.to_ascii_uppercase());
    match text.as_bytes() {
        _ if !WINDOWS => text.into(),
        [b'/', letter] | [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic() => {
            format!("{}:/{}", drive(letter), text.get(3..).unwrap_or_default()).into()
        }
        [letter, b':', ..] if letter.is_ascii_lowercase() => {
            format!("{}{}", drive(letter), &text[1..]).into()
        }
        _ => plain(Path::new(text)).to_string_lossy().into_owned().into(),
    }
}

/// The path that a person or a model means by `text`, or why it cannot name a file.
pub(crate) fn typed(text: &str) -> Result<Cow<'_, Path>, String> {
    if !WINDOWS {
        return Ok(Path::new(text).into());
    }
    let text = with_drive(text);
    let path = Path::new(&*text);
    check_names(path)?;
    if let Some(Component::Prefix(prefix)) = path.components().next() {
        match prefix.kind() {
            Prefix::Disk(_) if !path.has_root() => {
                let (drive, rest) = text.split_at(2);
                return Err(format!("{drive} needs a slash after it, as in {drive}/{rest}"));
            }
            Prefix::Disk(_) => {}
            Prefix::UNC(_, share) if !share.eq_ignore_ascii_case("pipe") => {}
            _ => return Err("it names a device or a pipe, not a file".to_owned()),
        }
    }
    Ok(path.to_owned().into())
}

/// Fails if this system cannot hold a file or a folder called `name`.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let cause = match name.chars().find(|c| *c < ' ' || r#"<>:"/\|?*"#.contains(*c)) {
        _ if !WINDOWS => return Ok(()),
        Some(':') => "a colon would name a stream inside another file".to_owned(),
        Some(character) => format!("no name may hold {character:?}"),
        None if name.ends_with(['.', ' ']) => "a dot or a space at the end of a name is dropped".to_owned(),
        None if is_device(name) => "the name is reserved for a device, with any extension".to_owned(),
        None => return Ok(()),
    };
    Err(format!("{name:?} cannot be a file name on Windows: {cause}"))
}

/// [`check_name`] for each name in `path`.
pub(crate) fn check_names(path: &Path) -> Result<(), String> {
    let mut names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.try_for_each(|name| check_name(&name.as_os_str().to_string_lossy()))
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let unnumbered = stem.strip_suffix(|last| matches!(last, '1'..='9' | '¹' | '²' | '³'));
    DEVICES.contains(&stem.as_str()) || unnumbered.is_some_and(|kind| NUMBERED_DEVICES.contains(&kind))
}
