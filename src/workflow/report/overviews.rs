//! The list of runs for a reader that asks again and again. Only what was added to a journal is read.

use std::collections::HashMap;
use std::io;
use std::time::SystemTime;

use super::overview::{Overview, RunningBill};
use crate::base::Home;
use crate::workflow::store::Folder;

#[derive(Default)]
pub(crate) struct Overviews(HashMap<String, Known>);

#[derive(Default)]
struct Known {
    /// With the journal's length and time of change, and whether the run was live.
    overview: Option<((u64, SystemTime, bool), Overview)>,
    bill: RunningBill,
}

impl Overviews {
    /// Like [`Overview::all`], without the sizes, which take a walk through every worktree.
    pub(crate) fn refresh(&mut self, home: &Home) -> (Vec<Overview>, Vec<io::Error>) {
        let mut before = std::mem::take(&mut self.0);
        Overview::newest_first(Folder::all(home).into_iter().map(|folder| {
            let mut known = before.remove(&folder.id).unwrap_or_default();
            let overview = known.refresh(&folder);
            self.0.insert(folder.id, known);
            overview
        }))
    }
}

impl Known {
    fn refresh(&mut self, folder: &Folder) -> io::Result<Overview> {
        let (is_live, journal) = (folder.is_live(), folder.journal().metadata()?);
        let stamp = (journal.len(), journal.modified()?, is_live);
        let overview = match self.overview.take() {
            Some((known, overview)) if known == stamp => overview,
            _ => Overview::of(folder, &mut self.bill)?,
        };
        Ok(self.overview.insert((stamp, overview)).1.clone())
    }
}
