//! The scripts that a guarding hook names. An agent may be able to rewrite them, so each is checked before it runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::CommandHook;
use super::process::{Folders, expand};
use crate::base::{Environment, expand_tilde, os};

const MAX_SCRIPT_BYTES: u64 = 16 << 20;
const EXTENSIONS: [&str; 17] = [
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "lua", "jq", "ps1", "cmd",
    "bat",
];
/// How Codex's hooks usually name the project's folder.
const REPOSITORY_ROOT: &str = "$(git rev-parse --show-toplevel)";

#[derive(Clone)]
pub(super) struct Script {
    /// A relative one is in the folder where the hook runs, which may be a worktree.
    pub path: PathBuf,
    content: Arc<[u8]>,
}

impl Script {
    /// The words of the command that name a script now. Other files, such as a log, are meant to change.
    pub(super) fn named_by(hook: &CommandHook, mut folders: Folders, env: &Environment) -> Vec<Self> {
        folders.extend(std::env::home_dir().map(|home| ("HOME", home)));
        folders.push(("DSH_HOME", env.home.root().to_owned()));
        let line = hook.command.replace(REPOSITORY_ROOT, ".");
        let mut words = shlex::split(&line).unwrap_or_default();
        // These also find a script inside a quoted command, or next to an operator.
        let pieces = line.split(|c: char| c.is_whitespace() || ";&|()<>\"'`".contains(c));
        words.extend(pieces.map(str::to_owned).chain(hook.words().cloned()));
        let mut scripts = Vec::<Self>::new();
        for word in words {
            let braced = folders
                .iter()
                .fold(word, |word, (name, _)| word.replace(&format!("${name}"), &format!("${{{name}}}")));
            let path = expand_tilde(Path::new(&expand(&braced, &folders)));
            let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
            let has_extension =
                path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known));
            if scripts.iter().all(|known| known.path != path)
                && let Some(content) = read(&env.cwd.join(&path))
                && (has_extension || content.starts_with(b"#!"))
            {
                scripts.push(Self { path, content: content.into() });
            }
        }
        scripts
    }

    /// It blocks on the disk.
    pub(super) fn is_intact(&self, cwd: &Path) -> bool {
        read(&cwd.join(&self.path)).is_some_and(|content| content[..] == self.content[..])
    }

    /// What an editor may have added that a Unix shell, or the `#!` line, cannot take.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let is_shell = self.path.extension().is_some_and(|it| it == "sh" || it == "bash");
        let first_line = self.content.split(|&byte| byte == b'\n').next()?;
        if os::WINDOWS {
            None
        } else if first_line.starts_with(b"\xef\xbb\xbf") && (is_shell || first_line[3..].starts_with(b"#!"))
        {
            Some("starts with a byte order mark")
        } else {
            (first_line.contains(&b'\r') && (is_shell || first_line.starts_with(b"#!")))
                .then_some("has CRLF or CR line ends")
        }
    }
}

/// `None` for anything but a regular file, since reading a pipe could block for ever.
pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() <= MAX_SCRIPT_BYTES)?;
    fs::read(path).ok()
}
