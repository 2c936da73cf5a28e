//! Identifies a finding from one run to the next.
//!
//! Lines move and a model rewords itself, so a fingerprint comes from the file's path and the text of the line.
//! The summary stands in where there is no such text.

use std::collections::HashMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::location::Location;
use crate::base::os;
use crate::workflow::findings::Finding;

/// One for each finding, in the same order, and no two alike.
pub(super) fn fingerprints(findings: &[(&Finding, Option<Location>)]) -> Vec<String> {
    let path =
        |index: usize| findings[index].1.as_ref().map_or(Path::new(""), |location| location.path.as_path());
    // Findings with the same hash are numbered from the top of the file, whatever order the script gave them.
    let mut order: Vec<_> = (0..findings.len()).collect();
    order.sort_by_key(|&index| (path(index), findings[index].0.line, &findings[index].0.summary));
    let mut fingerprints = vec![String::new(); findings.len()];
    for of_file in order.chunk_by(|&a, &b| path(a) == path(b)) {
        let text = findings[of_file[0]].1.as_ref().and_then(Location::text).unwrap_or_default();
        let (lines, mut counts) = (Vec::from_iter(text.lines()), HashMap::<_, usize>::new());
        for &index in of_file {
            let Finding { line, summary, .. } = findings[index].0;
            let code = line.and_then(|line| lines.get(usize::try_from(line - 1).ok()?).copied());
            let subject = code.filter(|code| !code.trim().is_empty()).unwrap_or(summary);
            let hash = Sha256::new()
                .chain_update(os::path_bytes(path(index)))
                .chain_update(b"\0")
                .chain_update(subject.split_whitespace().collect::<String>())
                .finalize();
            let hash = hex::encode(&hash[..16]);
            let count = counts.entry(hash.clone()).or_default();
            *count += 1;
            fingerprints[index] = format!("{hash}:{count}");
        }
    }
    fingerprints
}
