//! `.env` files. Messages about them never quote a line, since lines hold keys.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{Warnings, read_text};

/// Names that decide where a key is sent, whom qdsh trusts, where it lives or what code runs.
static STEERING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?xi)
          ^(Q?DSH|XDG|LD|DYLD|SSL|GIT_(CONFIG|SSH|SSL|EXEC)|NPM_CONFIG)(_|$)
        | (^|_)(BASE_?URL|API_(BASE|URL|HOST)|ENDPOINT(_URL)?|PROXY|CA_(BUNDLE|CERTS))$
        | ^(DEEPSEEK|OPENAI|ANTHROPIC|OPENROUTER|OLLAMA)_.*(URL|HOST)$
        | ^(HOME|USERPROFILE|PATH|SHELL|TMPDIR|ENV|BASH_ENV|PYTHON(PATH|HOME|STARTUP))$
        | ^NODE_(OPTIONS|PATH|TLS_REJECT_UNAUTHORIZED)$",
    )
    .expect("the pattern is valid")
});

pub(super) struct Dotenv {
    pub path: PathBuf,
    pub vars: BTreeMap<String, String>,
    text: String,
}

impl Dotenv {
    pub(super) fn empty(path: PathBuf) -> Self {
        Self { path, vars: BTreeMap::new(), text: String::new() }
    }

    /// A Python environment is often a folder named `.env`, so only a regular file counts.
    pub(super) fn read(path: PathBuf, warnings: &Warnings) -> Self {
        match path.is_file().then(|| read_text(&path)) {
            Some(Ok(text)) => Self { vars: parse(&path, &text, warnings), path, text },
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => {
                warnings.warn(format_args!("cannot read {}: {error}", path.display()));
                Self::empty(path)
            }
            _ => Self::empty(path),
        }
    }

    /// Drops what a file that came with a cloned repository may not set.
    pub(super) fn distrust(mut self, trusted: &Path, warnings: &Warnings) -> Self {
        for (name, _) in self.vars.extract_if(.., |name, _| STEERING.is_match(name)) {
            let sets = |line: &str| {
                line.split_once('=').is_some_and(|(left, _)| {
                    left.split_whitespace().eq([&*name]) || left.split_whitespace().eq(["export", &name])
                })
            };
            let line = self.text.lines().position(sets).unwrap_or(0) + 1;
            warnings.warn(format_args!(
                "{}:{line}: {name} is ignored, since a project's .env is not trusted to set it\n  fix: export it, or set it in {}",
                self.path.display(),
                trusted.display()
            ));
        }
        self
    }
}

fn parse(path: &Path, text: &str, warnings: &Warnings) -> BTreeMap<String, String> {
    // dotenvy would expand `$NAME`, which dsh does not, and by which a project could copy one
    // provider's key into another's variable. No variable can hold a NUL, so it stands in.
    let literal = text.replace('$', "\0");
    let mut vars = BTreeMap::new();
    for item in dotenvy::from_read_iter(literal.as_bytes()) {
        match item {
            Ok((name, value)) => drop(vars.insert(name, value.replace('\0', "$"))),
            Err(dotenvy::Error::LineParse(part, _)) => {
                let before = literal.find(part.trim()).map_or("", |start| &literal[..start]);
                warnings.warn(format_args!(
                    "{}:{}: this line is ignored, since it is not NAME=value\n  fix: put a value with spaces or quotes in matching quotes",
                    path.display(),
                    before.matches('\n').count() + 1
                ));
            }
            Err(error) => warnings.warn(format_args!("cannot read {}: {error}", path.display())),
        }
    }
    vars
}
