//! Saved workflows: finding one by name, and `qdsh workflow list`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use indexmap::IndexSet;
use serde_json::Value;

use super::input::source;
use crate::base::{Environment, Problem, SourceFile, os};
use crate::cli::terminal::{self, one_line};
use crate::cli::{App, Error, Exit};
use crate::script::{Output, SeedAndClock};
use crate::workflow::{RunLimits, claude_folders, start_script};

const BUILT_IN: [(&str, &str); 4] = [
    ("audit", include_str!("../../../examples/audit.js")),
    ("fix", include_str!("../../../examples/fix.js")),
    ("migrate", include_str!("../../../examples/migrate.js")),
    ("review", include_str!("../../../examples/review.js")),
];

struct Saved {
    name: String,
    origin: Origin,
}

enum Origin {
    File(PathBuf),
    BuiltIn(&'static str),
}

impl Saved {
    fn read(&self) -> Result<Arc<SourceFile>, Problem> {
        match &self.origin {
            Origin::File(path) => SourceFile::read(path),
            Origin::BuiltIn(text) => Ok(SourceFile::embedded(&format!("<built-in>/{}.js", self.name), text)),
        }
    }

    fn place(&self) -> String {
        match &self.origin {
            Origin::File(path) => os::slashed(path).into_owned(),
            Origin::BuiltIn(_) => "built in".to_owned(),
        }
    }
}

/// The script that `wanted` means: a path, or the name of a saved workflow.
pub(super) fn read(env: &Environment, wanted: &Path) -> Result<Arc<SourceFile>, Problem> {
    if is_script(wanted) || wanted.file_name() != Some(wanted.as_os_str()) {
        return SourceFile::read(wanted);
    }
    let (name, saved) = (wanted.to_string_lossy(), all(env)?);
    match saved.iter().find(|saved| saved.name == name) {
        Some(Saved { origin: Origin::BuiltIn(_), .. }) | None if wanted.is_file() => SourceFile::read(wanted),
        Some(saved) => saved.read(),
        None => Err(Problem::new(format!("there is no file or saved workflow `{name}`"))
            .fix(format!(
                "see `qdsh workflow list`, or save {name}.js in .dsh/workflows or {}",
                env.home.workflows().display()
            ))
            .suggesting(&name, saved.iter().map(|saved| saved.name.as_str()))),
    }
}

pub(super) async fn list(app: &App) -> Result<Exit, Error> {
    let all = all(&app.env)?;
    for (index, saved) in all.iter().enumerate() {
        let about = app.unless_interrupted(describe(saved)).await?;
        let mut lines = about.unwrap_or_else(|cause| vec![format!("broken: {cause}")]);
        lines.push(saved.place());
        let nearer = all[..index].iter().find(|nearer| nearer.name == saved.name);
        lines.extend(nearer.map(|nearer| format!("shadowed by {}", nearer.place())));
        let details: String = lines.iter().map(|line| format!("\n  {}", one_line(line))).collect();
        terminal::print(&format!("{}{details}", one_line(&saved.name)))?;
    }
    Ok(Exit::Done)
}

/// The description in a script's `meta`, or the reason why it cannot run.
async fn describe(saved: &Saved) -> Result<Vec<String>, String> {
    let file = saved.read().map_err(|problem| problem.cause)?;
    let at_line = |line: Option<usize>, cause: &str| {
        line.map_or_else(|| cause.to_owned(), |line| format!("line {line}: {cause}"))
    };
    let mut script = source(&file, None)
        .map_err(|problem| at_line(problem.places.first().map(|place| place.line), &problem.cause))?
        .script;
    // The early `return` makes this a syntax check: the script is compiled but does not run.
    script.source.insert_str(0, "return null;");
    let worker = start_script(&script, &Value::Null, SeedAndClock::default(), &RunLimits::default());
    if let Output::Failed(fault) = worker.map_err(|error| error.to_string())?.next().await {
        return Err(at_line(fault.line.map(|line| line as usize), &fault.message));
    }
    Ok(script
        .meta
        .into_iter()
        .flat_map(|meta| [Some(meta.description), meta.when_to_use])
        .flatten()
        .collect())
}

/// All saved workflows by rank: qdsh's folders, Claude Code's, and the built-in ones. An unreadable folder is an error,
/// since skipping it could run a different script of the same name.
fn all(env: &Environment) -> Result<Vec<Saved>, Problem> {
    let own = env.cwd.ancestors().map(|folder| folder.join(".dsh/workflows")).chain([env.home.workflows()]);
    let folders = own.chain(claude_folders(env, &env.cwd, "workflows"));
    // The home is often `.dsh` in one of the ancestors.
    let mut seen = IndexSet::new();
    let mut saved = Vec::new();
    for folder in
        folders.filter(|folder| seen.insert(os::canonicalize(folder).unwrap_or_else(|_| folder.clone())))
    {
        let paths = scripts_in(&folder)
            .map_err(|error| Problem::new(format!("cannot read {}: {error}", folder.display())))?;
        saved.extend(paths.into_iter().map(|path| Saved {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            origin: Origin::File(path.strip_prefix(&env.cwd).unwrap_or(&path).to_owned()),
        }));
    }
    saved.extend(BUILT_IN.map(|(name, text)| Saved { name: name.to_owned(), origin: Origin::BuiltIn(text) }));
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
