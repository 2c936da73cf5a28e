//! Follows a run as its journal grows. Each line is read once, and each update holds only what changed.

use std::fs::File;
use std::io;

use serde_json::{Map, Value, json};

use super::Fold;
use crate::base::os;
use crate::workflow::call::CallId;
use crate::workflow::journal::Bookmark;
use crate::workflow::report::{Agent, AgentStatus, Report, RunStatus};
use crate::workflow::store::Folder;

pub(crate) struct Follower {
    fold: Fold,
    bookmark: Bookmark,
    /// Held so that removal is noticed, even if a new run takes the same id.
    journal: File,
    /// Whether the reader can merge a partial report. If not, every update has a whole one.
    merges: bool,
    sent: Sent,
}

/// What the reader already has.
#[derive(Default)]
struct Sent {
    /// The revision of the fold, and whether the run was live.
    stamp: Option<(u64, bool)>,
    /// The number of attempts, and the status. Most of a report changes only when these do.
    stage: Option<(usize, RunStatus)>,
    agents: Vec<Option<(CallId, u64, AgentStatus)>>,
    logs: usize,
    batches: usize,
    progress: Map<String, Value>,
}

impl Follower {
    pub(crate) fn open(folder: Folder, merges: bool) -> io::Result<Self> {
        let (journal, (header, entries)) = (File::open(folder.journal())?, folder.read()?);
        let bookmark = entries.bookmark();
        Ok(Self { fold: Fold::new(folder, header), bookmark, journal, merges, sent: Sent::default() })
    }

    /// What has changed since the last call, in the format of `docs/reports.md`. `None` if nothing has.
    pub(crate) fn update(&mut self) -> io::Result<Option<Value>> {
        let folder = self.fold.folder.clone();
        if os::FileInfo::of(&self.journal)?.links == 0 {
            return Err(io::Error::other(format!("the run `{}` has been removed", folder.id)));
        }
        let is_live = folder.is_live();
        folder.read_on(&mut self.bookmark, |entry, line| self.fold.apply(entry, line))?;
        let stamp = Some((self.fold.revision, is_live));
        if std::mem::replace(&mut self.sent.stamp, stamp) == stamp {
            return Ok(None);
        }
        let (report, agents) = self.fold.outline(is_live);
        let changed = self.sent.changed_agents(&agents, report.status);
        let stage = Some((report.attempts.len(), report.status));
        let is_same_stage = std::mem::replace(&mut self.sent.stage, stage) == stage;
        let batches = report.branch.as_ref().map_or(&[][..], |branch| branch.batches);
        let progress = self.sent.changed_progress(&report);
        let mut update = if self.merges && is_same_stage {
            let queue = report.branch.as_ref().map(|branch| {
                json!({ "landed": branch.landed, "waiting": branch.waiting, "batches": batches[self.sent.batches..] })
            });
            json!({ "progress": progress, "logs": report.logs[self.sent.logs..], "queue": queue })
        } else {
            json!({ "report": serde_json::to_value(&report)? })
        };
        update["changed"] = serde_json::to_value(changed)?;
        (self.sent.logs, self.sent.batches) = (report.logs.len(), batches.len());
        Ok(Some(update))
    }
}

impl Sent {
    /// Each with its index in the report.
    fn changed_agents(&mut self, agents: &[&Agent], run: RunStatus) -> Vec<(usize, Agent)> {
        self.agents.resize(agents.len(), None);
        let mut changed = Vec::new();
        for (index, (agent, sent)) in agents.iter().zip(&mut self.agents).enumerate() {
            let version = Some((agent.id, agent.revision, agent.status_in(run)));
            if std::mem::replace(sent, version) != version {
                changed.push((index, agent.as_shown_in(run)));
            }
        }
        changed
    }

    fn changed_progress(&mut self, report: &Report<'_>) -> Map<String, Value> {
        let members = [
            ("updatedAt", json!(report.updated_at)),
            ("totals", json!(report.totals)),
            ("attempts", json!(report.attempts)),
            ("waits", json!(report.waits)),
            ("throws", json!(report.throws)),
        ];
        let mut changed: Map<_, _> =
            members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        changed.retain(|name, value| self.progress.get(name) != Some(&*value));
        self.progress.extend(changed.clone());
        changed
    }
}
