//! What a list shows of each stored session, and the title that a user can give one.

use std::io::{self, BufRead};
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::Serialize;
use serde_json::{Map, Value};

use super::lines::with_path;
use super::read::{self, Events};
use super::{Body, Folder, Header, JsonlFile};
use crate::base::blocking::{map_on_cores, off_thread};
use crate::base::{Home, Problem, decode, read_text};
use crate::config::replace_file;

/// How much of the first message makes a title.
const AUTOMATIC_TITLE_CHARS: usize = 80;
pub(super) const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing {
    pub id: String,
    /// The one that it was given, or else the start of its first message or goal.
    pub title: String,
    pub cwd: String,
    pub preset: String,
    pub created_at: u64,
    pub updated_at: u64,
    pub forked_from: Option<String>,
    /// The passage that a search found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

impl Folder {
    /// Every session, newest first, and an error for each one that cannot be read.
    pub(crate) fn list(home: &Home) -> (Vec<Listing>, Vec<io::Error>) {
        Self::gather(home, |folder| folder.read_listing().map(Some))
    }

    /// Like [`list`](Self::list), with the listings that `read` gives.
    pub(super) fn gather(
        home: &Home,
        read: impl Fn(&Self) -> io::Result<Option<Listing>> + Sync,
    ) -> (Vec<Listing>, Vec<io::Error>) {
        let folders = Self::all(home);
        let (mut listings, mut faults) = (Vec::new(), Vec::new());
        for (folder, listing) in folders.iter().zip(map_on_cores(&folders, read)) {
            match listing {
                Ok(listing) => listings.extend(listing),
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                Err(error) => {
                    faults.push(io::Error::new(error.kind(), format!("the session `{}`: {error}", folder.id)))
                }
            }
        }
        listings.sort_by_key(|listing| std::cmp::Reverse(listing.updated_at));
        (listings, faults)
    }

    pub(crate) async fn listing(&self) -> io::Result<Listing> {
        let folder = self.clone();
        off_thread(move || folder.read_listing()).await
    }

    /// Reads the log only as far as the title.
    pub(super) fn read_listing(&self) -> io::Result<Listing> {
        let path = self.log();
        let mut file = JsonlFile::reader(&path)?;
        let modified = file.get_ref().metadata()?.modified()?;
        let Header { cwd, agent_preset: preset, created_at, forked_from, .. } =
            read::header(&path, &next_line(&mut file)?.unwrap_or_default())?;
        let title = match self.given_title()? {
            Some(title) => title,
            None => title_after_header(&path, file)?,
        };
        Ok(Listing {
            id: self.id.clone(),
            title,
            cwd: cwd.display().to_string(),
            preset,
            created_at,
            updated_at: modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            forked_from,
            excerpt: None,
        })
    }

    pub(crate) fn given_title(&self) -> io::Result<Option<String>> {
        let path = self.title();
        match read_text(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => {
                let title = on_one_line(&text.map_err(with_path(&path, "read"))?);
                Ok(Some(title).filter(|title| !title.is_empty()))
            }
        }
    }

    /// A blank title brings the automatic one back. The title is kept outside the log, so that it can change while
    /// another process writes that, and so that a list need not read each log to its end.
    pub(crate) fn rename(&self, title: &str) -> Result<(), Problem> {
        let title = on_one_line(title);
        if title.chars().count() > MAX_TITLE_CHARS {
            return Err(
                Problem::new("that title is too long").fix(format!("use up to {MAX_TITLE_CHARS} characters"))
            );
        }
        self.write_title(&title).map_err(|error| Problem::new(error.to_string()))
    }

    pub(super) fn write_title(&self, title: &str) -> io::Result<()> {
        let path = self.title();
        let written = self.create().and_then(|()| replace_file(&path, format!("{title}\n").as_bytes()));
        written.map_err(with_path(&path, "write"))
    }
}

/// `None` at the end of the file, or at a line that is not finished.
fn next_line(file: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") { decode(&line).map(Some) } else { Ok(None) }
}

/// The automatic title of the session whose log is at `path`.
pub(super) fn title_in(path: &Path) -> io::Result<String> {
    let mut file = JsonlFile::reader(path)?;
    next_line(&mut file)?;
    title_after_header(path, file)
}

fn title_after_header(path: &Path, mut file: impl BufRead) -> io::Result<String> {
    let mut events = Events::of(path);
    let lines = std::iter::from_fn(|| next_line(&mut file).transpose()).zip(2..);
    let lines = lines.filter(|(line, _)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    automatic_title(lines.map(|(line, number)| Ok(events.read(number, &line?)?.body)))
}

pub(super) fn automatic_title(events: impl Iterator<Item = io::Result<Body>>) -> io::Result<String> {
    let mut first_command = None;
    for body in events {
        match body? {
            Body::User(message) if message.source.is_user() => return Ok(start_of(&message.text())),
            Body::Other { kind, data } if kind == "goal/change" => {
                if let Some(objective) = data.get("goal").and_then(|goal| goal["objective"].as_str()) {
                    return Ok(start_of(objective));
                }
            }
            Body::Other { kind, data } if kind == "command/run" => {
                first_command.get_or_insert_with(|| command_line(&data));
            }
            _ => {}
        }
    }
    Ok(start_of(&first_command.unwrap_or_default()))
}

/// What the user typed, from the `data` of a `command/run` event.
pub(super) fn command_line(data: &Map<String, Value>) -> String {
    let [name, args] = ["name", "args"].map(|key| data.get(key).and_then(Value::as_str).unwrap_or_default());
    format!("/{name} {args}")
}

fn start_of(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().chars().take(AUTOMATIC_TITLE_CHARS).collect()
}

pub(super) fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
