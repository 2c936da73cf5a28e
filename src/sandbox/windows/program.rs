//! Finds the file that a program's name stands for.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// What Windows can start without a file association, in its usual order.
const RUNNABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// The file that a command with this environment and folder would run as `name`.
///
/// Unlike cmd.exe, it never looks for a bare name in `cwd`, where a repository could put a `git.exe` of its own.
pub(crate) fn find_program(name: &OsStr, env: &[(OsString, OsString)], cwd: &Path) -> io::Result<PathBuf> {
    let variable = |wanted: &str| env.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let listed = variable("PATHEXT").map(|(_, value)| value.to_string_lossy().to_ascii_lowercase());
    let mut extensions: Vec<_> =
        listed.iter().flat_map(|list| list.split(';')).filter(|it| RUNNABLE.contains(it)).collect();
    if extensions.is_empty() {
        extensions.extend(RUNNABLE);
    }
    let (found, cause) = if Path::new(name).file_name() == Some(name) {
        let mut folders = variable("PATH").into_iter().flat_map(|(_, value)| std::env::split_paths(value));
        let look_in =
            |folder: PathBuf| folder.is_absolute().then(|| runnable(&folder.join(name), &extensions))?;
        (folders.find_map(look_in), "it is not on PATH")
    } else {
        let path = std::path::absolute(cwd.join(name))?;
        (runnable(&path, &extensions).or_else(|| path.is_file().then_some(path)), "there is no such file")
    };
    found.ok_or_else(|| {
        io::Error::new(ErrorKind::NotFound, format!("cannot start {}: {cause}", name.display()))
    })
}

/// A file with no extension is passed over: the `npx` beside `npx.cmd` is a script for bash.
fn runnable(path: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let as_named = has_extension(path, &RUNNABLE).then(|| path.to_owned());
    let extended = extensions.iter().map(|extension| {
        let mut name = path.as_os_str().to_owned();
        name.push(extension);
        PathBuf::from(name)
    });
    as_named.into_iter().chain(extended).find(|candidate| candidate.is_file())
}

/// Whether cmd.exe runs `program`, and so parses its arguments.
pub(super) fn is_batch_file(program: &Path) -> bool {
    has_extension(program, &[".bat", ".cmd"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(&it[1..])))
}
