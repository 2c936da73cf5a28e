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
        hash(name) % self.count == self.number - 1
    }
}

/// Sorts the files by size, cuts them into `count` equal groups, and takes the one nearest to each group's mean size.
/// Cost grows with size, so a random pick among the largest files could be off by several times.
pub(crate) fn sample(names: Vec<String>, count: NonZeroUsize, workspace: &Path) -> Vec<String> {
    let (total, count) = (names.len(), count.get());
    if total <= count {
        return names;
    }
    let size = |name: &str| workspace.join(name).metadata().map_or(0, |file| file.len());
    let mut files: Vec<_> = names.iter().map(|name| (size(name), hash(name), name)).collect();
    files.sort_unstable();
    let typical = |index: usize| {
        let group = &files[index * total / count..(index + 1) * total / count];
        let mean = group.iter().map(|(size, ..)| size).sum::<u64>() / group.len() as u64;
        group.iter().min_by_key(|(size, ..)| size.abs_diff(mean)).map(|&(.., name)| name.clone())
    };
    let mut chosen: Vec<_> = (0..count).filter_map(typical).collect();
    chosen.sort_unstable();
    chosen
}

/// Machines with different releases must agree on a file's shard, so this never changes.
fn hash(name: &str) -> u64 {
    u64::from_be_bytes(*Sha256::digest(name).first_chunk().expect("a digest has 32 bytes"))
}
