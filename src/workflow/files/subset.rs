//! `--shard` and `--sample`: parts of a file list that are the same on every machine.

use std::num::NonZeroUsize;
use std::path::Path;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy)]
pub(crate) struct Shard {
    number: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/');
        match parts.and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok())) {
            Some((0, _)) => Err("shards count from 1, so add 1 to an index that starts at 0"),
            Some((number, count)) if number <= count => Ok(Self { number, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/8"),
        }
    }
}

impl Shard {
    /// It depends on the name alone, so adding a file moves no other.
    pub(crate) fn contains(self, name: &str) -> bool {
        hashes(name)[0] % self.count == self.number - 1
    }
}

/// Sorts the files by size, cuts them into `count` equal groups, and takes the lowest hash of each.
pub(crate) fn sample(names: Vec<String>, count: NonZeroUsize, workspace: &Path) -> Vec<String> {
    let (total, count) = (names.len(), count.get());
    if total <= count {
        return names;
    }
    let size = |name: &str| workspace.join(name).metadata().map_or(0, |file| file.len());
    let mut files: Vec<_> = names.iter().map(|name| (size(name), hashes(name)[1], name)).collect();
    files.sort_unstable();
    let groups = (0..count).map(|index| &files[index * total / count..(index + 1) * total / count]);
    let lowest = groups.filter_map(|group| group.iter().min_by_key(|(_, hash, _)| *hash));
    let mut chosen: Vec<_> = lowest.map(|&(.., name)| name.clone()).collect();
    chosen.sort_unstable();
    chosen
}

/// One for shards and one for samples. Machines with different releases must agree on them, so they never change.
fn hashes(name: &str) -> [u64; 2] {
    let digest = Sha256::digest(name);
    let (words, _) = digest.as_slice().as_chunks::<8>();
    [words[0], words[1]].map(u64::from_be_bytes)
}
