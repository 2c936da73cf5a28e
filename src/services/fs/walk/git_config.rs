//! Git's settings for one repository, from the system's, the user's and its own files. See `git-config(1)`.

use std::collections::HashMap;
use std::env::{var, var_os};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::Unreadable;
use crate::base::{expand_tilde, os};

/// Bounds the work, since files may include each other.
const MAX_FILES: usize = 64;

pub(super) struct GitConfig {
    /// By `section.key`, in lower case.
    values: HashMap<String, String>,
    git_dir: PathBuf,
    files_read: usize,
}

/// A file in git's folder of the user's settings, `~/.config/git` by default.
pub(super) fn xdg_file(name: &str) -> Option<PathBuf> {
    let given = var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(given.or_else(|| Some(home_dir()?.join(".config")))?.join("git").join(name))
}

/// Git for Windows prefers `HOME` to the user's profile, where it is set.
fn home_dir() -> Option<PathBuf> {
    var_os("HOME").filter(|home| os::WINDOWS && !home.is_empty()).map(PathBuf::from).or_else(os::home_dir)
}

fn system_file() -> PathBuf {
    match var_os("ProgramFiles").filter(|_| os::WINDOWS) {
        Some(programs) => Path::new(&programs).join("Git/etc/gitconfig"),
        None => "/etc/gitconfig".into(),
    }
}

fn is_true(value: &str) -> bool {
    ["true", "yes", "on", "1"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

impl GitConfig {
    pub(super) fn read(git_dir: &Path, common_dir: &Path, unreadable: &Unreadable) -> Self {
        let mut files: Vec<PathBuf> = Vec::new();
        if !var("GIT_CONFIG_NOSYSTEM").is_ok_and(|value| is_true(&value)) {
            files.push(var_os("GIT_CONFIG_SYSTEM").map_or_else(system_file, PathBuf::from));
        }
        match var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => files.push(file.into()),
            None => files
                .extend(xdg_file("config").into_iter().chain(home_dir().map(|home| home.join(".gitconfig")))),
        }
        files.extend([common_dir.join("config"), git_dir.join("config.worktree")]);
        let git_dir = os::canonicalize(git_dir).unwrap_or_else(|_| git_dir.to_owned());
        let mut config = Self { values: HashMap::new(), git_dir, files_read: 0 };
        files.iter().for_each(|file| config.add_file(file, unreadable));
        let count: usize = var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        config.values.extend((0..count).map_while(|n| {
            let key = var(format!("GIT_CONFIG_KEY_{n}")).ok()?;
            Some((key.to_lowercase(), var(format!("GIT_CONFIG_VALUE_{n}")).ok()?))
        }));
        config
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(is_true)
    }

    fn add_file(&mut self, file: &Path, unreadable: &Unreadable) {
        self.files_read += 1;
        let (text, folder) = (unreadable.read_text(file), file.parent().unwrap_or(file));
        for (section, key, value) in settings(&text) {
            if key == "path" && self.files_read < MAX_FILES && self.is_active_include(section, folder) {
                self.add_file(&folder.join(expand_tilde(Path::new(&value))), unreadable);
            } else {
                self.values.insert(format!("{}.{key}", section.to_lowercase()), value);
            }
        }
    }

    /// Whether `section` is `include`, or an `includeIf` for this repository's path. Other conditions count as false.
    fn is_active_include(&self, section: &str, folder: &Path) -> bool {
        let Some((name, condition)) = section.split_once(' ') else {
            return section.eq_ignore_ascii_case("include");
        };
        let condition = unquote(condition);
        let Some((kind @ ("gitdir" | "gitdir/i"), pattern)) = condition.split_once(':') else { return false };
        let below = if pattern.ends_with('/') { "**" } else { "" };
        let pattern = match pattern.strip_prefix("./") {
            Some(rest) => folder.join(rest),
            None => Path::new("**").join(expand_tilde(Path::new(pattern))),
        };
        let glob = GlobBuilder::new(&os::slashed(pattern.join(below).components().as_path()))
            .literal_separator(true)
            .case_insensitive(kind == "gitdir/i")
            .build();
        name.eq_ignore_ascii_case("includeif")
            && glob.is_ok_and(|glob| glob.compile_matcher().is_match(&self.git_dir))
    }
}

/// The section, key and value of each line.
pub(super) fn settings(text: &str) -> impl Iterator<Item = (&str, String, String)> {
    let mut section = "";
    text.lines().map(str::trim).map(move |mut line| {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            (section, line) = (header, rest);
        }
        let (key, value) = line.split_once('=').unwrap_or((line, "true"));
        (section, key.trim().to_lowercase(), unquote(value))
    })
}

/// A value without its quotes, escapes and comment.
fn unquote(written: &str) -> String {
    let (mut value, mut is_quoted, mut characters) = (String::new(), false, written.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' => value.extend(characters.next()),
            '#' | ';' if !is_quoted => break,
            _ => value.push(character),
        }
    }
    value.trim().to_owned()
}
