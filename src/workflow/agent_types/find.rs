//! Finds agents in Markdown: the project's, the user's, and those of the plugin that holds the script.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use regex::Regex;
use walkdir::WalkDir;

use super::plugin::Plugin;
use crate::base::{Environment, Problem, SourceFile, Warnings, expand_tilde};
use crate::config::FrontMatter;
use crate::sandbox::resolve;
use crate::services::untrusted;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The name is found without parsing, so that a broken file is reported and does not give way to a farther one.
static NAME_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)^["']?name["']?\s*:\s*["']?(.+?)["']?(?:\s+#.*)?$"#).expect("the pattern is valid")
});

pub(super) struct AgentFile {
    /// Its `agentType`.
    pub id: String,
    pub path: PathBuf,
    pub source: Result<Arc<SourceFile>, Problem>,
    pub plugin_root: Option<PathBuf>,
    /// The position of its folder in the order of search.
    rank: usize,
}

/// Where Claude Code keeps things of one `kind`, such as `agents`: from `cwd` upward, and then the user's.
pub(crate) fn claude_folders(env: &Environment, cwd: &Path, kind: &str) -> Vec<PathBuf> {
    let user = expand_tilde(Path::new(env.var("CLAUDE_CONFIG_DIR").unwrap_or("~/.claude")));
    let roots = cwd.ancestors().map(|folder| folder.join(".claude")).chain([cwd.join(user)]);
    roots.map(|root| root.join(kind)).collect::<IndexSet<_>>().into_iter().collect()
}

/// Every agent that `script` can name, nearest first.
pub(super) fn all(env: &Environment, cwd: &Path, script: &Path) -> Result<Vec<AgentFile>, Problem> {
    let plugin = Plugin::holding(env, &resolve(script))?;
    let own = claude_folders(env, cwd, "agents").into_iter().map(|folder| (folder, None));
    let of_plugin =
        plugin.iter().flat_map(|plugin| plugin.agents.iter().map(move |path| (path.clone(), Some(plugin))));
    let (mut files, mut seen) = (Vec::new(), IndexSet::new());
    for (rank, (folder, plugin)) in own.chain(of_plugin).enumerate() {
        for path in markdown_in(&folder)? {
            if !seen.insert((resolve(&path), plugin.is_some())) {
                continue;
            }
            let source = untrusted::source(env, &path, MAX_FILE_BYTES);
            let name = source.as_ref().ok().and_then(declared_name);
            let name = name.unwrap_or_else(|| path.file_stem().unwrap_or_default().display().to_string());
            let id = plugin.map(|plugin| format!("{}:{name}", plugin.name)).unwrap_or(name);
            files.push(AgentFile {
                id,
                path,
                source,
                plugin_root: plugin.map(|plugin| plugin.root.clone()),
                rank,
            });
        }
    }
    Ok(files)
}

/// The nearest of `files` with this id.
pub(super) fn named<'a>(
    files: &'a [AgentFile],
    id: &str,
    warnings: &Warnings,
) -> Result<Option<&'a AgentFile>, Problem> {
    // The name inside such a file is unknown, so it may be the one that was meant.
    let unreadable = files.iter().filter(|file| file.id != id).filter_map(|file| file.source.as_ref().err());
    unreadable.for_each(|problem| warnings.warn(problem));
    let mut found = files.iter().filter(|file| file.id == id);
    match (found.next(), found.next()) {
        (Some(first), Some(second)) if first.rank == second.rank => {
            let cause =
                format!("both {} and {} are named `{id}`", first.path.display(), second.path.display());
            Err(Problem::new(cause).fix("give one of them another `name`"))
        }
        (first, _) => Ok(first),
    }
}

/// The Markdown files at or under `root`, which need not exist.
fn markdown_in(root: &Path) -> Result<Vec<PathBuf>, Problem> {
    if fs::symlink_metadata(root).is_err_and(|error| error.kind() != std::io::ErrorKind::PermissionDenied) {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in entries
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        match entry {
            Ok(entry) => paths.push(entry.into_path()),
            // A broken link is reported when it is read.
            Err(error) => match error.path().filter(|path| path.is_symlink()) {
                Some(link) => paths.push(link.to_owned()),
                None => return Err(Problem::new(format!("cannot read {}: {error}", root.display()))),
            },
        }
    }
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
            && path.file_stem().is_some_and(|stem| !stem.eq_ignore_ascii_case("README"))
    });
    Ok(paths)
}

fn declared_name(file: &Arc<SourceFile>) -> Option<String> {
    let lines =
        FrontMatter::split(file, "agent").map_or_else(|_| file.text.lines().collect(), |split| split.lines);
    lines.iter().find_map(|line| Some(NAME_LINE.captures(line)?[1].to_owned()))
}
