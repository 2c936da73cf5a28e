//! Saved workflows: finding one by name, and `qdsh workflow list`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use indexmap::IndexSet;
use serde_json::value::RawValue;

use super::input::source;
use crate::base::{Environment, Problem, SourceFile};
use crate::cli::terminal::{self, one_line};
use crate::cli::{App, Error, Exit};
use crate::script::{Output, SeedAndClock, Start, Worker};
use crate::workflow::RunLimits;

struct Saved {
    name: String,
    path: PathBuf,
}

/// The script that `wanted` means: a path, or the name of a saved workflow.
pub(super) fn read(env: &Environment, wanted: &Path) -> Result<Arc<SourceFile>, Problem> {
    SourceFile::read(&locate(env, wanted)?)
}

fn locate(env: &Environment, wanted: &Path) -> Result<PathBuf, Problem> {
    if is_script(wanted) || wanted.file_name() != Some(wanted.as_os_str()) {
        return Ok(wanted.to_owned());
    }
    let (name, saved) = (wanted.to_string_lossy(), all(env)?);
    match saved.iter().find(|saved| saved.name == name) {
        Some(saved) => Ok(saved.path.clone()),
        None if wanted.is_file() => Ok(wanted.to_owned()),
        None => Err(Problem::new(format!("there is no file or saved workflow `{name}`"))
            .fix(format!("see `qdsh workflow list`, or save {name}.js in {}", places(env)))
            .suggesting(&name, saved.iter().map(|saved| saved.name.as_str()))),
    }
}

pub(super) async fn list(app: &App) -> Result<Exit, Error> {
    let saved = all(&app.env)?;
    if saved.is_empty() {
        app.terminal.say(&format!("There are no saved workflows. Put scripts in {}.", places(&app.env)));
    }
    for (index, Saved { name, path }) in saved.iter().enumerate() {
        let about = app.unless_interrupted(describe(path)).await?;
        let mut lines = about.unwrap_or_else(|cause| vec![format!("broken: {cause}")]);
        lines.push(path.display().to_string());
        let nearer = saved[..index].iter().find(|nearer| nearer.name == *name);
        lines.extend(nearer.map(|nearer| format!("shadowed by {}", nearer.path.display())));
        let details: String = lines.iter().map(|line| format!("\n  {}", one_line(line))).collect();
        terminal::print(&format!("{}{details}", one_line(name)))?;
    }
    Ok(Exit::Done)
}

/// The description in a script's `meta`, or the reason why it cannot run.
async fn describe(path: &Path) -> Result<Vec<String>, String> {
    let file = SourceFile::read(path).map_err(|problem| problem.cause)?;
    let at_line = |line: Option<usize>, cause: &str| {
        line.map_or_else(|| cause.to_owned(), |line| format!("line {line}: {cause}"))
    };
    let script = source(&file, None)
        .map_err(|problem| at_line(problem.places.first().map(|place| place.line), &problem.cause))?
        .script;
    let limits = RunLimits::default();
    // The early `return` makes this a syntax check: the script is compiled but does not run.
    let start = Start {
        name: script.name,
        source: format!("return null;{}", script.source),
        args: RawValue::NULL.to_owned(),
        tick: SeedAndClock::default(),
        max_items: limits.items,
        spin_limit: limits.spin,
    };
    if let Output::Failed(fault) = Worker::start(start).map_err(|error| error.to_string())?.next().await {
        return Err(at_line(fault.line.map(|line| line as usize), &fault.message));
    }
    Ok(script
        .meta
        .into_iter()
        .flat_map(|meta| [Some(meta.description), meta.when_to_use])
        .flatten()
        .collect())
}

/// All saved workflows, nearest folder first. An unreadable folder is an error, since skipping it could run a different
/// script of the same name.
fn all(env: &Environment) -> Result<Vec<Saved>, Problem> {
    let folders =
        env.cwd.ancestors().map(|folder| folder.join(".dsh/workflows")).chain([env.home.workflows()]);
    // The home is often `.dsh` in one of the ancestors.
    let mut seen = IndexSet::new();
    let mut saved = Vec::new();
    for folder in
        folders.filter(|folder| seen.insert(fs::canonicalize(folder).unwrap_or_else(|_| folder.clone())))
    {
        let paths = scripts_in(&folder)
            .map_err(|error| Problem::new(format!("cannot read {}: {error}", folder.display())))?;
        saved.extend(paths.into_iter().map(|path| Saved {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.strip_prefix(&env.cwd).unwrap_or(&path).to_owned(),
        }));
    }
    Ok(saved)
}

fn scripts_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| is_script(path));
    paths.sort();
    Ok(paths)
}

fn is_script(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case("js") || found.eq_ignore_ascii_case("mjs"))
}

fn places(env: &Environment) -> String {
    format!(".dsh/workflows or {}", env.home.workflows().display())
}
