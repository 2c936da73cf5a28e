//! The name under which a model sees a server's tool.

use sha2::{Digest, Sha256};

/// The longest tool name that every model provider accepts.
const MAX_LENGTH: usize = 64;
const HASH_BYTES: usize = 6;

pub(super) fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The name depends only on the arguments, so adding another server or tool never renames this one.
pub(super) fn public_name(server: &str, tool: &str) -> String {
    let plain = format!("mcp__{server}__{tool}");
    // `a__b` with `c` would read the same as `a` with `b__c`.
    let is_ambiguous = server.contains("__") || server.ends_with('_');
    if plain.len() <= MAX_LENGTH && plain.chars().all(is_allowed) && !is_ambiguous {
        return plain;
    }
    let hash = hex::encode(&Sha256::digest(format!("{server}\0{tool}"))[..HASH_BYTES]);
    let stem = plain.chars().map(|c| if is_allowed(c) { c } else { '_' });
    format!("{}_{hash}", stem.take(MAX_LENGTH - hash.len() - 1).collect::<String>())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn names_are_valid_and_distinct() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut word = || -> String {
            let pieces = ["a", "_", "__", ".", "é", "a-long-part-of-a-tool-name"];
            (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        let mut seen = HashMap::new();
        for _ in 0..5000 {
            let pair = (word(), word());
            let name = public_name(&pair.0, &pair.1);
            assert!(name.len() <= MAX_LENGTH && name.chars().all(is_allowed), "{name}");
            assert_eq!(*seen.entry(name).or_insert(pair.clone()), pair);
        }
    }
}
