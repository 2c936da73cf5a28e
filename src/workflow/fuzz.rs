//! Fuzz target for the journal reader.

use std::path::Path;

use super::journal::{Entries, Entry};
use super::{Fold, Folder};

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
