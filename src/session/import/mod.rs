//! Copies the sessions that dsh has stored, in log versions 0 to 4, into qdsh's own format. It only reads dsh's files.

mod choices;
mod content;
mod convert;
mod copy;
mod find;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod original;
mod records;
mod turns;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use convert::Converted;
use copy::{Target, local_id};
pub(crate) use find::{Family, find};
use original::Original;
use serde::Serialize;

use super::lines::with_path;
use super::{Folder, Header};
use crate::base::{Environment, os};
use crate::llm::Route;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Outcome {
    Imported,
    /// The original had grown, and the copy had not.
    Updated,
    /// Both had grown, so the original has a second copy.
    Forked,
    Unchanged,
    /// Nothing was said in it.
    Empty,
    Failed,
}

/// What became of one log.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub path: String,
    pub outcome: Outcome,
    /// The id of the copy.
    pub id: Option<String>,
    /// The session whose subagent it is.
    pub parent: Option<String>,
    /// What could not be brought over.
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

impl Report {
    fn new(path: &Path, outcome: Outcome) -> Self {
        let path = path.display().to_string();
        Self { path, outcome, id: None, parent: None, warnings: Vec::new(), error: None }
    }

    fn failed(path: &Path, error: &io::Error) -> Self {
        Self { error: Some(error.to_string()), ..Self::new(path, Outcome::Failed) }
    }
}

pub(crate) struct Importer<'a> {
    env: &'a Environment,
    /// For a session that never reached a model.
    default_route: Route,
    /// Two imports at once would both find a session missing.
    _lock: File,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(env: &'a Environment, default_route: Route) -> io::Result<Self> {
        let folder = env.home.sessions();
        let lock = os::create_private_folder(&folder).and_then(|()| os::lock_folder(&folder));
        Ok(Self { env, default_route, _lock: lock.map_err(with_path(&folder, "write"))? })
    }

    pub(crate) fn import(&self, Family(originals): &Family) -> Vec<Report> {
        let (mut reports, mut sessions) = (Vec::new(), Vec::new());
        for original in originals {
            match self.convert(original) {
                Ok(session) if session.is_empty() => {
                    let warnings = session.warnings.into_iter().collect();
                    reports.push(Report { warnings, ..Report::new(&original.path, Outcome::Empty) });
                }
                Ok(session) => sessions.push(session),
                Err(error) => reports.push(Report::failed(&original.path, &error)),
            }
        }
        // The copy of each session so far, by dsh's id, with the folder for the logs of its subagents.
        let mut parents: HashMap<&str, (String, PathBuf)> = HashMap::new();
        let mut unwritten = Vec::<&str>::new();
        for session in &sessions {
            let Original { path, header } = session.original;
            let parent = header.subagent_of().and_then(|parent| parents.get(parent));
            let stored = match header.subagent_of().filter(|parent| unwritten.contains(parent)) {
                Some(_) => Err(io::Error::other("it is a subagent, and its parent could not be written")),
                None => self.store(session, parent, &sessions),
            };
            match stored {
                Ok((report, children)) => {
                    parents.insert(&header.id, (report.id.clone().unwrap_or_default(), children));
                    reports.push(report);
                }
                Err(error) => {
                    let error = io::Error::other(format!("{}: {error}", path.display()));
                    unwritten.push(&header.id);
                    reports.push(Report::failed(path, &error));
                }
            }
        }
        reports
    }

    fn convert<'o>(&self, original: &'o Original) -> io::Result<Converted<'o>> {
        // A log in another home has its attachments there.
        let homes = original.path.ancestors().skip(1).take(4).chain([self.env.home.root()]);
        let stores = homes.map(|home| home.join("attachments").join("v1")).collect();
        Converted::new(original, &original.read()?, stores)
    }

    fn store(
        &self,
        session: &Converted<'_>,
        parent: Option<&(String, PathBuf)>,
        family: &[Converted<'_>],
    ) -> io::Result<(Report, PathBuf)> {
        let (home, Original { path, header: theirs }) = (&self.env.home, session.original);
        let earlier;
        let parent = match parent {
            None if theirs.subagent_of().is_some() => {
                earlier = self.earlier_parent(&local_id(&theirs.id));
                earlier.as_ref()
            }
            parent => parent,
        };
        let target = Target::choose(session, |id| match parent {
            Some((_, children)) => Ok(children.join(format!("{id}.jsonl"))),
            None => Ok(Folder::named(home, id).map_err(io::Error::other)?.log()),
        })?;
        let folder = Folder::named(home, &target.id).map_err(io::Error::other)?;
        let mut report = Report::new(path, target.outcome);
        (report.id, report.parent) = (Some(target.id.clone()), parent.map(|(id, _)| id.clone()));
        let children = parent.map_or_else(|| folder.children(), |(_, children)| children.clone());
        if target.outcome == Outcome::Unchanged {
            return Ok((report, children));
        }

        let choices = &session.choices;
        let source = target.forked_from.clone().or_else(|| theirs.parent_session.as_deref().map(local_id));
        let header = Header {
            id: target.id.clone(),
            created_at: theirs.created_at,
            cwd: theirs.cwd.clone().unwrap_or_else(|| self.env.cwd.clone()),
            agent_preset: choices.preset().to_owned(),
            parent_session: report.parent.clone(),
            forked_from: source.filter(|_| parent.is_none()),
            delegation_depth: if parent.is_some() { theirs.delegation_depth.max(1) } else { 0 },
            permissions: choices.permissions,
            route: choices.route.clone().unwrap_or_else(|| self.default_route.clone()),
        };
        let started = family.iter().filter_map(|child| choices::started(session, child, &header.id));
        if parent.is_none()
            && let Some(title) = &choices.title
            && folder.given_title()?.is_none_or(|given| target.earlier_title.as_ref() == Some(&given))
        {
            folder.write_title(title)?;
        }
        target.write(&header, session, started)?;
        report.warnings.extend(session.warnings.iter().cloned());
        if theirs.cwd.is_none() {
            report.warnings.push(format!("it names no workspace, so it has {}", header.cwd.display()));
        }
        if theirs.subagent_of().is_some() && parent.is_none() {
            report.warnings.push("it is a subagent without its parent, so it is listed by itself".to_owned());
        }
        Ok((report, children))
    }

    /// The parent under which an earlier import put this subagent.
    fn earlier_parent(&self, id: &str) -> Option<(String, PathBuf)> {
        let log = Folder::find_log(&self.env.home, id)?;
        Some((Header::read(&log).ok()?.parent_session?, log.parent()?.to_owned()))
    }
}
