//! A short summary of a run. Of one that has ended, it reads only the first and last lines, since there may be thousands.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::RunStatus;
use super::bill::Bill;
use crate::base::blocking::map_on_cores;
use crate::base::{Home, os};
use crate::workflow::journal::{Bookmark, Ending};
use crate::workflow::store::Folder;

/// Most last lines fit in this.
const TAIL_BYTES: u64 = 4096;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Overview {
    pub id: String,
    pub name: String,
    pub status: RunStatus,
    #[serde(serialize_with = "crate::base::json_path::lossy")]
    pub cwd: PathBuf,
    pub created_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    pub cost: Option<f64>,
}

impl Overview {
    /// Every run, newest first, and an error for each one that cannot be read.
    pub(crate) fn all(home: &Home) -> (Vec<Self>, Vec<io::Error>) {
        Self::newest_first(map_on_cores(&Folder::all(home), |folder| {
            let overview = Self::of(folder, &mut RunningBill::default())?;
            Ok(Self { bytes: Some(size_on_disk(&folder.path)), ..overview })
        }))
    }

    pub(super) fn newest_first(
        all: impl IntoIterator<Item = io::Result<Self>>,
    ) -> (Vec<Self>, Vec<io::Error>) {
        let (mut runs, mut errors) = (Vec::new(), Vec::new());
        for read in all {
            match read {
                Ok(run) => runs.push(run),
                Err(error) => errors.push(error),
            }
        }
        runs.sort_by(|a, b| b.created_at.cmp(&a.created_at).then_with(|| a.id.cmp(&b.id)));
        (runs, errors)
    }

    pub(super) fn of(folder: &Folder, bill: &mut RunningBill) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct End {
            status: Ending,
            cost: Option<f64>,
        }
        let (is_live, header) = (folder.is_live(), folder.header()?);
        let end = serde_json::from_slice::<End>(&last_line(&folder.journal())?).ok();
        Ok(Self {
            id: folder.id.clone(),
            name: header.name,
            status: RunStatus::of(end.as_ref().map(|end| end.status), is_live),
            cwd: header.cwd,
            created_at: header.created_at,
            bytes: None,
            cost: end.map_or_else(|| bill.cost(folder, header.created_at), |end| end.cost),
        })
    }
}

/// The bill of a run that is under way or was killed, as far as its journal has been read.
#[derive(Default)]
pub(super) struct RunningBill {
    bill: Bill,
    /// With the time when the run was created, since a new run can take the id of one that was removed.
    bookmark: Option<(u64, Bookmark)>,
}

impl RunningBill {
    /// `show` reports what is wrong with a journal that cannot be read.
    fn cost(&mut self, folder: &Folder, created_at: u64) -> Option<f64> {
        if self.bookmark.is_none_or(|(known, _)| known != created_at) {
            *self = Self {
                bill: Bill::default(),
                bookmark: Some((created_at, folder.read().ok()?.1.bookmark())),
            };
        }
        let (_, bookmark) = self.bookmark.as_mut()?;
        folder.read_on(bookmark, |entry, _| self.bill.apply(&entry)).ok()?;
        self.bill.spent.cost
    }
}

/// The last line that is whole and not blank.
fn last_line(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let (length, mut window) = (file.metadata()?.len(), TAIL_BYTES);
    loop {
        let start = length.saturating_sub(window);
        let mut tail = vec![0; (length - start) as usize];
        os::read_exact_at(&file, &mut tail, start)?;
        let whole = tail[..memchr::memrchr(b'\n', &tail).unwrap_or(0)].trim_ascii_end();
        match memchr::memrchr(b'\n', whole) {
            Some(end_of_previous) => return Ok(whole[end_of_previous + 1..].to_vec()),
            None if start == 0 => return Ok(whole.to_vec()),
            None => window *= 8,
        }
    }
}

/// Symbolic links are not followed, and files deleted during the walk are skipped.
fn size_on_disk(folder: &Path) -> u64 {
    let size = |entry: std::fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some(os::disk_usage(&metadata) + if metadata.is_dir() { size_on_disk(&entry.path()) } else { 0 })
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(size).sum()
}
