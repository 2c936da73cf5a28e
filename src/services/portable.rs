//! Keeps the location of a checkout out of an agent's requests, so that they are the same in every clone.

use std::cmp::Reverse;
use std::path::{Path, is_separator};
use std::sync::Arc;

use async_trait::async_trait;

use crate::agent::{
    Agent, Context, Listener, Next, Order, PostExecute, Section, Spec, StaysInWorkspace, ToolResult, Variable,
};
use crate::base::{Failure, os};
use crate::llm::Block;

const WORKSPACE_PROMPT: &str =
    "The workspace is the current folder, and its path is shown as `.`. Use relative paths.";

/// Their numbered lines quote a file, and an edit must match those exactly.
const QUOTING_TOOLS: [&str; 3] = ["read", "grep", "str_replace_editor"];

#[derive(Clone)]
struct Portable;

/// Applies to the agents of `spec` and all their descendants.
pub(crate) fn install(spec: &mut Spec) {
    spec.inheritance.installers.push(Arc::new(|scope| {
        scope.add(Portable);
        scope.add(StaysInWorkspace);
        scope.add(Variable { name: "cwd".to_owned(), value: ".".into() });
        scope.add(Context(Section::new("harness:workspace", 0.0, WORKSPACE_PROMPT)));
        // Outermost, so that it also sees the path that spilling adds, and a plugin that masks text sees the original.
        scope.listen::<PostExecute>(Order::First, Portable);
    }));
}

pub(crate) fn applies_to(agent: &Agent) -> bool {
    agent.scope.nearest::<Portable>().is_some()
}

/// Folders whose paths differ between clones and machines, each with a name that does not. The longest is first.
pub(crate) struct FolderNames(Vec<(String, String)>);

impl FolderNames {
    /// The workspace, and the folders above it up to the top of its checkout.
    pub(crate) fn of_checkout(workspace: &Path) -> Self {
        let mut names = Self(Vec::new());
        names.add(workspace, ".");
        let depth = workspace.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        for (levels, folder) in (1..=depth).zip(workspace.ancestors().skip(1)) {
            names.add(folder, &[".."].repeat(levels).join("/"));
        }
        names
    }

    /// The checkout and the two home folders, by names that commands and the file tools both expand.
    pub(crate) fn of(agent: &Agent) -> Self {
        let (directory, env) = (agent.directory(), &agent.host().env);
        let mut names = Self::of_checkout(&directory);
        // If the user entered the workspace through a link, a shell keeps calling it by that path.
        if let Some(entered) = env.var("PWD").map(Path::new).filter(|entered| *entered != directory)
            && os::canonicalize(entered).is_ok_and(|real| real == directory)
        {
            names.add(entered, ".");
        }
        names.add(env.home.root(), "$DSH_HOME");
        std::env::home_dir().iter().for_each(|home| names.add(home, "~"));
        names
    }

    fn add(&mut self, folder: &Path, name: &str) {
        // A path such as `/app` is too often something else: a route, or a folder in a Dockerfile.
        if folder.components().count() > 2 {
            self.0.extend(
                spellings(folder.components().as_path()).into_iter().map(|path| (path, name.to_owned())),
            );
            self.0.sort_by_key(|(path, _)| Reverse(path.len()));
        }
    }

    pub(crate) fn shorten(&self, text: &mut String) {
        for (path, name) in &self.0 {
            if text.contains(path) {
                *text = replace_folder(text, path, name);
            }
        }
    }

    fn shorten_unnumbered_lines(&self, text: &mut String) {
        if !self.0.iter().any(|(path, _)| text.contains(path)) {
            return;
        }
        let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
        for line in &mut lines {
            if !line.trim_start().trim_start_matches("Line ").starts_with(|c: char| c.is_ascii_digit()) {
                self.shorten(line);
            }
        }
        *text = lines.concat();
    }
}

/// On Windows, programs print a path with either slash, and Git Bash starts it with `/c`.
fn spellings(folder: &Path) -> Vec<String> {
    let mut spellings = vec![folder.to_string_lossy().into_owned()];
    if os::WINDOWS {
        let slashed = os::slashed(folder);
        spellings
            .extend(slashed.split_once(':').map(|(drive, rest)| format!("/{}{rest}", drive.to_lowercase())));
        spellings.push(slashed.into_owned());
    }
    spellings
}

/// Replaces `path` where it starts a path and ends at the end of a name, so `/a/b` is not found in `/x/a/b` or `/a/bc`.
fn replace_folder(text: &str, path: &str, name: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '~');
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, _) in text.match_indices(path) {
        let (before, after) = (&text[..start], &text[start + path.len()..]);
        let before = before.strip_suffix("file://").unwrap_or(before);
        // A full stop may end a sentence.
        let is_longer = after.trim_start_matches('.').starts_with(is_in_name);
        if is_longer || before.len() < copied || before.ends_with(|c| is_in_name(c) || is_separator(c)) {
            continue;
        }
        replaced.push_str(&before[copied..]);
        copied = start + path.len();
        let below = after.strip_prefix(is_separator).unwrap_or_default();
        if name == "." && below.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.')) {
            copied += 1;
        } else {
            replaced.push_str(name);
        }
    }
    replaced + &text[copied..]
}

#[async_trait]
impl Listener<PostExecute> for Portable {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PostExecute,
        next: Next<'_, PostExecute>,
    ) -> Result<ToolResult, Failure> {
        let mut result = next.run(hook).await?;
        // A program gets exact data. What it shows the model passes here in its own result.
        if hook.call.is_from_program() {
            return Ok(result);
        }
        let (names, quotes_files) =
            (FolderNames::of(agent), QUOTING_TOOLS.contains(&hook.call.name.as_str()));
        for block in &mut result.output.content {
            match block {
                Block::Text { text } if quotes_files => names.shorten_unnumbered_lines(text),
                Block::Text { text } => names.shorten(text),
                _ => {}
            }
        }
        Ok(result)
    }
}
