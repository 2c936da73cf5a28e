//! Fuzz checks for the journal, agents in Markdown and lists of files.

use std::path::Path;

use super::agent_types::Definition;
pub(crate) use super::branch::fuzz::{git_version, git_worktrees};
use super::files::listed_in;
use super::journal::{Entries, Entry};
pub(crate) use super::land::fuzz::git_commit;
pub(crate) use super::worktree::fuzz::{git_diff, git_merge, git_status};
use super::{Fold, Folder};
use crate::base::{SourceFile, Warnings};
use crate::config::FrontMatter;

/// Checks that a journal is either rejected with a line number, or gives a report whose totals add up.
pub fn journal(bytes: &[u8]) -> bool {
    let contents = Entries::new(Path::new("input"), bytes)
        .and_then(|(header, entries)| Ok((header, entries.collect::<std::io::Result<Vec<_>>>()?)));
    let contents = contents.inspect_err(|error| assert!(error.to_string().starts_with("input:")));
    let Ok((header, entries)) = contents else { return false };
    let mut fold = Fold::new(Folder { id: "run".into(), path: "/nowhere".into() }, header);
    for (entry, line) in entries {
        fold.apply(serde_json::from_str::<Entry>(&serde_json::to_string(&entry).unwrap()).unwrap(), &line);
    }
    for is_live in [false, true] {
        let report = fold.report(is_live);
        let totals = &report.totals;
        let open = totals.queued + totals.running;
        assert_eq!(open + totals.completed + totals.failed + totals.unfinished, report.agents.len());
        assert!(is_live || open == 0);
        // A long line would be read again from the file, which is not there.
        assert!(serde_json::to_string(&report).is_ok() || bytes.len() > 4096);
    }
    true
}

/// Checks that an agent with a `tools:` line is never given all tools, and that an error names its place.
pub(crate) fn agent(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let file = SourceFile::embedded("input", &text);
    let agent = Definition::parse(&file, &["read".to_owned()], &Warnings::new(|_| {}))
        .inspect_err(|problem| assert!(problem.to_string().starts_with("input:"), "{problem}"));
    let Ok(agent) = agent else { return false };
    let header = FrontMatter::split(&file, "agent").unwrap().lines;
    let lists_tools = |line: &&str| line.trim_start().to_ascii_lowercase().starts_with("tools:");
    assert!(agent.tools.allow.is_some() || !header.iter().any(lists_tools));
    true
}

/// Checks that an entry which is no file is refused with its place and a fix.
pub(crate) fn file_list(bytes: &[u8]) -> bool {
    let list = SourceFile::embedded("input", &String::from_utf8_lossy(bytes));
    if let Err(problem) = listed_in(&list, Path::new("/nowhere")) {
        assert!(problem.to_string().starts_with("input:") && problem.fix.is_some(), "{problem}");
    }
    true
}
