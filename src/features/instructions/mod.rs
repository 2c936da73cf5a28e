//! Instruction files such as `AGENTS.md`: sends the model those that are missing from its history or have changed.

mod files;
mod message;

use std::collections::BTreeSet;
use std::mem::take;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use files::Finder;
use message::Seen;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::project::{self, ScanCache};
use super::{Feature, Mount};
use crate::agent::{Agent, Listener, Next, Notice, Order, PreStep};
use crate::base::Failure;
use crate::base::blocking::off_thread;
use crate::llm::Message;
use crate::services::InstructionFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct AgentInstructions {
    /// The folder of the user's own `AGENTS.md`.
    dsh_home: Option<PathBuf>,
    project_root_markers: Option<Vec<String>>,
    /// The size of one message; 0 or less loads nothing.
    max_bytes: Option<i64>,
    /// A larger file is left out.
    max_source_bytes: Option<NonZeroU64>,
    instruction_file_candidates: Option<Vec<String>>,
    local_instruction_file_candidates: Option<Vec<String>>,
}

impl Feature for AgentInstructions {
    const NAME: &'static str = "@deepseek-ai/dsh-agent-instructions";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let or = |names: Option<Vec<String>>, usual: &[&str]| {
            names.unwrap_or_else(|| usual.iter().map(ToString::to_string).collect())
        };
        let mut names = or(self.instruction_file_candidates, &["AGENTS.md", "CLAUDE.md"]);
        names.extend(or(self.local_instruction_file_candidates, &["AGENTS.local.md", "CLAUDE.local.md"]));
        names.iter().for_each(|name| drop(at.scope.add(InstructionFile(name.clone()))));
        for name in &names {
            let is_plain = Path::new(name).file_name().is_some_and(|last| last == name.as_str());
            ensure!(is_plain, "the candidate `{name}` must be a file name with no folder");
        }
        let Ok(budget @ 1..) = usize::try_from(self.max_bytes.unwrap_or(65_536)) else { return Ok(()) };
        let env = at.host.env.clone();
        let finder = Arc::new(Finder {
            home: project::configured(&env, self.dsh_home.as_deref().unwrap_or(env.home.root())),
            markers: or(self.project_root_markers, &[".git"]),
            most_bytes: self.max_source_bytes.map_or(1 << 20, NonZeroU64::get),
            names,
            env,
        });
        at.scope.observe(record_touched_folder);
        at.scope.listen(Order::Last, InstructionLoader { finder, budget, baselines: ScanCache::new() });
        Ok(())
    }
}

/// One agent's record of which folders to look in for instruction files.
#[derive(Default)]
struct VisitedFolders {
    /// Folders of the files that it used since the last step.
    touched: BTreeSet<PathBuf>,
    /// Folders whose instructions it was given, relative to the project's root.
    loaded: BTreeSet<PathBuf>,
    /// How many files it saw at the last step. Fewer now means that the history was compacted.
    seen: usize,
}

fn record_touched_folder(agent: &Arc<Agent>, notice: &Notice<'_>) {
    if let Notice::ToolResult(call, result) = notice
        && result.error.is_none()
        && matches!(call.name.as_str(), "read" | "write" | "edit")
        && let Some(path) = call.arguments["file_path"].as_str()
        && let Some(folder) = agent.directory().join(crate::base::expand_tilde(path.as_ref())).parent()
        // Skip a child's reads in its own cwd: it has those instructions, and hundreds of children would each rescan.
        && !(agent.is_child() && call.name == "read" && folder == agent.cwd)
    {
        agent.scope.state::<Mutex<VisitedFolders>>().lock().touched.insert(folder.to_owned());
    }
}

struct InstructionLoader {
    finder: Arc<Finder>,
    budget: usize,
    /// The first message for each working directory.
    baselines: ScanCache<PathBuf, Option<(Arc<Message>, Seen)>>,
}

#[async_trait]
impl Listener<PreStep> for InstructionLoader {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PreStep,
        next: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        let Some(mut messages) = next.run(hook).await? else { return Ok(None) };
        let opens_turn = hook.step.step == 1;
        if !opens_turn || !messages.is_empty() {
            let updates = self.updates(agent, opens_turn && !agent.is_child()).await;
            messages.extend(updates);
        }
        Ok(Some(messages))
    }
}

impl InstructionLoader {
    async fn updates(&self, agent: &Agent, refresh: bool) -> Vec<Arc<Message>> {
        if refresh {
            self.baselines.forget(&agent.cwd);
        }
        let baseline = self.baselines.get(agent.cwd.clone(), self.baseline(&agent.cwd)).await;
        let mut seen = Seen::default();
        agent.session.context_from(message::KIND).iter().for_each(|message| seen.note(message));
        let visited = agent.scope.state::<Mutex<VisitedFolders>>();
        let (touched, mut loaded, seen_before) = {
            let mut visited = visited.lock();
            (take(&mut visited.touched), visited.loaded.clone(), visited.seen)
        };
        let may_differ = !touched.is_empty() || seen.len() != seen_before || (refresh && seen.len() > 0);

        let mut updates = Vec::new();
        if let Some((message, files)) = &*baseline
            && !seen.overlaps(files)
        {
            seen.note(message);
            updates.push(message.clone());
        }
        if may_differ {
            loaded.extend(seen.folders());
            let (finder, cwd) = (self.finder.clone(), agent.cwd.clone());
            let files = off_thread(move || finder.find(&cwd, loaded, &touched)).await;
            if let Some(message) = message::changes(&seen, &files, self.budget, &self.finder.env.warnings) {
                seen.note(&message);
                updates.push(message);
            }
            if baseline.as_ref().as_ref().is_some_and(|(_, files)| !seen.includes(files)) {
                self.baselines.forget(&agent.cwd);
            }
        }
        let mut visited = visited.lock();
        visited.loaded.extend(seen.folders());
        visited.seen = seen.len();
        updates
    }

    async fn baseline(&self, cwd: &Path) -> Option<(Arc<Message>, Seen)> {
        let (finder, cwd) = (self.finder.clone(), cwd.to_owned());
        let files = off_thread(move || finder.find(&cwd, BTreeSet::new(), &BTreeSet::new())).await;
        let mut seen = Seen::default();
        let message = message::changes(&seen, &files, self.budget, &self.finder.env.warnings)?;
        seen.note(&message);
        Some((message, seen))
    }
}
