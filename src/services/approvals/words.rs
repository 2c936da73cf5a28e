//! Reads a command line just far enough to tell which program it runs. Whatever is in doubt has no words.

use crate::services::shell::Dialect;

/// Programs whose first argument says what they do. Of any other, such as `rm` or `sh`, only the whole line does.
const HAVE_SUBCOMMANDS: [&str; 14] = [
    "bun", "cargo", "dotnet", "git", "go", "gradle", "just", "make", "mvn", "npm", "pip", "pnpm", "uv",
    "yarn",
];

/// Subcommands that run whatever the next argument names.
const RUNNERS: [&str; 6] = ["dlx", "exec", "run", "run-script", "tool", "x"];

/// The words of a single command in which the shell expands and redirects nothing, apart from a final `2>&1`.
fn of_simple_command(line: &str, dialect: Dialect) -> Option<Vec<String>> {
    let line = line.trim_matches(' ');
    let line = line.strip_suffix(" 2>&1").unwrap_or(line);
    let has_only = |inert: &str| line.chars().all(|c| c.is_alphanumeric() || inert.contains(c));
    match dialect {
        // Quotes excuse nothing, so that no disagreement with bash about quoting can hide an operator.
        Dialect::Bash => has_only(" '\"-_./:=@,+%").then(|| shlex::split(line))?,
        // `@` splats, `,` makes a list, `%` expands in a `.cmd` program, and quotes reach a program differently in
        // each version of PowerShell.
        Dialect::Pwsh => has_only(r" -_./\:=+").then(|| line.split_whitespace().map(str::to_owned).collect()),
    }
}

/// The first words of `line` that name its task, as in `cargo test` or `npm run lint`.
pub(super) fn task(line: &str, dialect: Dialect) -> Option<Vec<String>> {
    let mut words = of_simple_command(line, dialect)?;
    let [program, subcommand, ..] = words.as_slice() else { return None };
    let count = if RUNNERS.contains(&subcommand.as_str()) { 3 } else { 2 };
    let is_name = |word: &String| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    if !HAVE_SUBCOMMANDS.contains(&program.as_str()) || !words.get(..count)?.iter().all(is_name) {
        return None;
    }
    words.truncate(count);
    Some(words)
}
