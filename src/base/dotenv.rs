//! `.env` files. Messages about them never quote a line, since lines hold keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{Warnings, read_text};

/// A line takes many times its length in memory.
const MAX_LINES: usize = 100_000;

/// Variables that a project's `.env` may not set: endpoints, proxies, certificates, home folders and code paths.
static PROTECTED_NAMES: LazyLock<Regex> = LazyLock::new(|| {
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

/// An assignment as Node reads it, or a line that is neither that nor a comment. The dotenv crates read
/// as a shell does: they refuse `NAME=two words`, and they expand `$NAME`, by which a project could copy
/// one provider's key into another's variable.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?mx) ^[\s--\n]* (?:
            (?:export[\s--\n]+)? (?<name>[A-Za-z0-9_.-]+) [\s--\n]* = [\s--\n]*
            (?<value> "(?:\\"|[^"])*" | '[^']*' | `[^`]*` | [^\s\#"'`][^\#\n]* | )
            [\s--\n]* (?:\#.*)?
          | [^\s\#].*
        )$"#,
    )
    .expect("the pattern is valid")
});

#[derive(Clone)]
pub(super) struct Dotenv {
    pub path: PathBuf,
    pub vars: BTreeMap<String, String>,
}

impl Dotenv {
    pub(super) fn empty(path: PathBuf) -> Self {
        Self { path, vars: BTreeMap::new() }
    }

    pub(super) fn trusted(path: PathBuf, warnings: &Warnings) -> Self {
        let vars = read(&path, warnings).into_iter().map(|Var { name, value, .. }| (name, value)).collect();
        Self { path, vars }
    }

    /// Reads a project's `.env`, which may come from a cloned repository, and ignores the protected variables.
    pub(super) fn untrusted(path: PathBuf, trusted: &Path, warnings: &Warnings) -> Self {
        let mut vars = BTreeMap::new();
        for Var { name, value, line } in read(&path, warnings) {
            if PROTECTED_NAMES.is_match(&name) {
                warnings.warn(format_args!(
                    "{}:{line}: {name} is ignored, since a project's .env is not trusted to set it\n  fix: export it, or set it in {}",
                    path.display(),
                    trusted.display()
                ));
            } else {
                vars.insert(name, value);
            }
        }
        Self { path, vars }
    }
}

pub(super) struct Var {
    pub name: String,
    pub value: String,
    pub line: usize,
}

fn read(path: &Path, warnings: &Warnings) -> Vec<Var> {
    // A Python environment is often a folder named `.env`.
    if !path.is_file() {
        return Vec::new();
    }
    let Ok(text) = read_text(path)
        .inspect_err(|error| warnings.warn(format_args!("cannot read {}: {error}", path.display())))
    else {
        return Vec::new();
    };
    if text.lines().nth(MAX_LINES).is_some() {
        warnings.warn(format_args!(
            "cannot read {}: it is longer than the limit of {MAX_LINES} lines",
            path.display()
        ));
        return Vec::new();
    }
    let (vars, invalid_lines) = parse(&text);
    if let [first, rest @ ..] = &invalid_lines[..] {
        let more = if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
        warnings.warn(format_args!(
            "{}:{first}: this line is ignored{more}\n  fix: write NAME=value, and close any quote",
            path.display()
        ));
    }
    vars
}

/// The assignments, and the numbers of the lines that cannot be read.
pub(super) fn parse(text: &str) -> (Vec<Var>, Vec<usize>) {
    let (mut vars, mut invalid_lines) = (Vec::new(), Vec::new());
    let (mut line, mut counted) = (1, 0);
    for found in LINE.captures_iter(text) {
        let start = found.get_match().start();
        line += text[counted..start].matches('\n').count();
        counted = start;
        match found.name("name") {
            Some(name) => {
                vars.push(Var { name: name.as_str().into(), value: unquote(&found["value"]), line })
            }
            None => invalid_lines.push(line),
        }
    }
    (vars, invalid_lines)
}

fn unquote(value: &str) -> String {
    match value.chars().next() {
        Some('"') => value[1..value.len() - 1].replace("\\n", "\n"),
        Some('\'' | '`') => value[1..value.len() - 1].to_owned(),
        _ => value.trim_end().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_node_reads_them() {
        let cases = [
            ("A=two words  ", "two words"),
            ("  export A = x # note", "x"),
            ("\u{a0}A\u{3000}=\u{a0}x", "x"),
            ("A=it's", "it's"),
            ("A=", ""),
            (r"A=C:\tools\$HOME", r"C:\tools\$HOME"),
            ("A='${B} # kept' # note", "${B} # kept"),
            (r#"A="one\ntwo""#, "one\ntwo"),
            ("A=\"one\nC=two\"", "one\nC=two"),
            ("A=first\nA=密钥", "密钥"),
            ("C=\"unclosed\nA=\"x\"", "x"),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for (text, value) in cases {
            std::fs::write(&file, format!("# comment\n{text}\nB=last")).unwrap();
            let Dotenv { vars, .. } = Dotenv::trusted(file.path().into(), &Warnings::new(|_| {}));
            assert_eq!(vars, [("A".into(), value.into()), ("B".into(), "last".into())].into(), "{text}");
        }
    }
}
