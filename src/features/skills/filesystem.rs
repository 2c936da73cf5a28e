//! Skills on disk: `NAME/SKILL.md` and `NAME.md` in root folders, searched in priority order.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use walkdir::WalkDir;

use super::parse::{is_skill_file, parse};
use super::shipped;
use crate::base::blocking::off_thread;
use crate::base::{Environment, Problem};
use crate::features::project;
use crate::features::{Feature, Mount};
use crate::services::skills::{LoadedSkill, Skill, SkillProvider};
use crate::services::untrusted;

const MAX_SKILL_BYTES: u64 = 1 << 20;
/// How many entries to search for a misplaced `SKILL.md` in a folder that has none at its top level.
const MAX_SEARCHED_ENTRIES: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(in crate::features) struct SkillFilesystem {
    provider_name: Option<String>,
    /// Whether the project's, the user's and the shipped skills are included.
    include_default_roots: Option<bool>,
    dsh_home: Option<PathBuf>,
    agents_home: Option<PathBuf>,
    /// Roots that rank after the project's and before the user's.
    #[serde(default)]
    custom_skill_dirs: Vec<PathBuf>,
    bundled_skill_dir: Option<PathBuf>,
}

impl Feature for SkillFilesystem {
    const NAME: &'static str = "@deepseek-ai/dsh-skill-filesystem";
    const UNUSED: &'static [&'static str] = &[
        "watch",
        "watchUsePolling",
        "watchStabilityThresholdMs",
        "watchPollIntervalMs",
        "watchMaxProjects",
        "watchFollowSymlinks",
    ];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let env = at.host.env.clone();
        let defaults = self.include_default_roots.unwrap_or(true);
        let root =
            |rank, source, path: PathBuf| Root { rank, source, path: project::configured(&env, &path) };
        let variable = |name| env.var(name).filter(|_| defaults).map(PathBuf::from);
        let mut roots: Vec<_> =
            self.custom_skill_dirs.into_iter().map(|path| root(300, "custom", path)).collect();
        if defaults {
            let dsh = self.dsh_home.unwrap_or_else(|| env.home.root().to_owned());
            let agents = self.agents_home.or(variable("DSH_AGENTS_HOME")).or(variable("AGENTS_HOME"));
            let agents = agents.unwrap_or_else(|| "~/.agents".into());
            roots.push(root(400, "user-dsh", dsh.join("skills")));
            roots.push(root(500, "user-agents", agents.join("skills")));
            shipped::add_to(at.scope)?;
        }
        let bundled = self.bundled_skill_dir.or(variable("DSH_BUNDLED_SKILL_DIR"));
        roots.extend(bundled.map(|path| root(600, "bundled", path)));
        let name = self.provider_name.unwrap_or_else(|| "local".to_owned());
        at.scope.add_skill_provider(Arc::new(Disk { name, env, roots, in_project: defaults }));
        Ok(())
    }
}

#[derive(Clone)]
struct Root {
    rank: u32,
    source: &'static str,
    path: PathBuf,
}

#[derive(Clone)]
struct Disk {
    name: String,
    env: Arc<Environment>,
    roots: Vec<Root>,
    in_project: bool,
}

#[async_trait]
impl SkillProvider for Disk {
    fn name(&self) -> &str {
        &self.name
    }

    async fn list(&self, cwd: &Path) -> Vec<Result<Skill, Problem>> {
        let (disk, cwd) = (self.clone(), cwd.to_owned());
        off_thread(move || disk.scan(&cwd)).await
    }

    async fn load(&self, skill: &Skill, _: &Path) -> Result<LoadedSkill, Problem> {
        let (env, Skill { path, source, rank, .. }) = (self.env.clone(), skill.clone());
        off_thread(move || read(&env, &path.unwrap_or_default(), &source, rank)).await
    }
}

impl Disk {
    fn scan(mut self, cwd: &Path) -> Vec<Result<Skill, Problem>> {
        if self.in_project {
            let project = project::root(cwd, &[".git"]);
            let own = [(100, "project-dsh", ".dsh/skills"), (200, "project-agents", ".agents/skills")];
            self.roots
                .splice(..0, own.map(|(rank, source, path)| Root { rank, source, path: project.join(path) }));
        }
        let mut found = Vec::new();
        for (index, Root { rank, source, path }) in self.roots.iter().enumerate() {
            let is_repeat = self.roots[..index].iter().any(|earlier| earlier.path == *path);
            // A missing custom root is reported, and a missing default root is skipped.
            if is_repeat || (*source != "custom" && path.symlink_metadata().is_err()) {
                continue;
            }
            match entries(path) {
                Ok(entries) => {
                    let files = entries.iter().filter_map(|entry| skill_file(entry).transpose());
                    found.extend(files.map(|file| Ok(read(&self.env, &file?, source, *rank)?.skill)));
                }
                Err(problem) => found.push(Err(problem)),
            }
        }
        found
    }
}

/// What a folder holds, sorted, without hidden entries.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = listed.map_err(|error| unreadable(folder, &error))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries.iter().map(fs::DirEntry::path).collect())
}

/// The skill file for an entry of a root folder, or `None` if the entry is not a skill.
fn skill_file(entry: &Path) -> Result<Option<PathBuf>, Problem> {
    if !entry.metadata().map_err(|error| unreadable(entry, &error))?.is_dir() {
        let is_skill = entry.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
            && entry.file_stem().is_some_and(|stem| !stem.eq_ignore_ascii_case("README"));
        return Ok(is_skill.then(|| entry.to_owned()));
    }
    if let Some(file) = entries(entry)?.into_iter().find(|file| is_skill_file(file)) {
        return Ok(Some(file));
    }
    let mut below = WalkDir::new(entry).sort_by_file_name().into_iter().take(MAX_SEARCHED_ENTRIES).flatten();
    below.find(|stray| is_skill_file(stray.path())).map_or(Ok(None), |stray| {
        let root = entry.parent().unwrap_or(entry).display();
        Err(Problem::new(format!("{}: the skill is nested too deep to load", stray.path().display())).fix(
            format!("move its folder directly into {root}, or add the folder above it to customSkillDirs"),
        ))
    })
}

fn read(env: &Environment, path: &Path, source: &str, rank: u32) -> Result<LoadedSkill, Problem> {
    let text = untrusted::read(env, path, MAX_SKILL_BYTES).map_err(|error| unreadable(path, &error))?;
    parse(path, &text, source, rank)
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    match path.read_link() {
        Ok(target) if !path.exists() => {
            Problem::new(format!("{}: the link to {} is broken", path.display(), target.display()))
                .fix("point it at a skill, or remove it")
        }
        _ => Problem::new(format!("{}: cannot read it: {error}", path.display()))
            .fix("correct it, or remove it"),
    }
}
