//! The `fs/...` events. Plugins receive those of the native tools, and their own feed the read-before-write check.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::agent::{Agent, ScopeId};
use crate::base::{Failure, os};
use crate::plugin::bridge::hooks::Waterfall;
use crate::plugin::bridge::{Bridge, Methods};
use crate::services::fs::observed::{self, Intent, Observed, Purpose, Seen};
use crate::services::fs::{Disk, Expect, FileKind, Fs, HashingReader, MAX_WHOLE_BYTES, Target, describe};

impl Waterfall for Intent {
    type Change = IgnoredAny;
    type Answer = Option<Expect>;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        let event = match self.purpose {
            Purpose::Write => "fs/write-intent",
            Purpose::Edit => "fs/edit-intent",
        };
        json!({ "event": event, "call": bridge.show_call(&self.call), "path": self.target.real.to_string_lossy() })
    }

    fn show_outcome(&self, expect: &Option<Expect>, _: &Arc<Bridge>) -> Value {
        json!(expect)
    }

    fn outcome(
        &self,
        expect: Self::Answer,
        _: Option<Self::Outcome>,
        _: &Bridge,
    ) -> Result<Self::Outcome, Failure> {
        Ok(expect)
    }
}

impl Waterfall for Observed {
    type Change = IgnoredAny;
    type Answer = IgnoredAny;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        let path = self.target.real.to_string_lossy();
        let version = self.seen.as_ref().map(|seen| &seen.version);
        json!({ "call": bridge.show_call(&self.call), "path": path, "version": version })
    }

    fn show_outcome(&self, (): &(), _: &Arc<Bridge>) -> Value {
        Value::Null
    }

    fn outcome(&self, _: IgnoredAny, _: Option<()>, _: &Bridge) -> Result<(), Failure> {
        Ok(())
    }
}

/// The version and hash of the file at `path`. `None` if a plugin provides the files, whose versions are its own.
fn on_disk(agent: &Agent, path: &Path) -> Option<(String, String)> {
    let (disk, fs) = (agent.scope.service::<Disk>()?, agent.scope.service::<dyn Fs>()?);
    if !std::ptr::addr_eq(Arc::as_ptr(&disk), Arc::as_ptr(&fs)) {
        return None;
    }
    let target = Target { real: path.to_owned(), shown: String::new() };
    let file = Disk::open_file(&target, &agent.read_policy()).ok()?;
    let info = describe(&os::FileInfo::of(&file).ok()?);
    if info.kind != FileKind::File || info.size > MAX_WHOLE_BYTES {
        return None;
    }
    Some((info.version, HashingReader::new(file.take(MAX_WHOLE_BYTES)).finish().ok()?))
}

/// A plugin names only the version that it saw, so the content is known only while the file is at that version.
fn remember(agent: &Agent, path: &Path, version: Option<String>) {
    let seen = version.map(|version| {
        let hash = on_disk(agent, path).filter(|(current, _)| *current == version).map(|(_, hash)| hash);
        Seen { version, hash }
    });
    observed::remember(agent, path, seen);
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("fs.remember", |bridge, (agent, path, version): (ScopeId, PathBuf, Option<String>)| {
        Ok(bridge.live_agent(agent).map(|agent| remember(&agent, &path, version)))
    });
    methods.now("fs.expectation", |bridge, (agent, path): (ScopeId, PathBuf)| {
        let agent = bridge.agent(agent)?;
        if let Some((version, hash)) = observed::last_seen(&agent, &path).and_then(|_| on_disk(&agent, &path))
        {
            observed::compare_content(&agent, &path, &version, &hash);
        }
        Ok(observed::expectation(&agent, &path))
    });
}
