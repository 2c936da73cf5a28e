//! The `fs/...` events. Plugins receive those of the native tools, and their own feed the read-before-write check.

use std::path::PathBuf;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::agent::ScopeId;
use crate::base::Failure;
use crate::plugin::bridge::hooks::Waterfall;
use crate::plugin::bridge::{Bridge, Methods};
use crate::services::fs::Expect;
use crate::services::fs::observed::{self, Intent, Observed, Purpose};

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
        json!({ "call": bridge.show_call(&self.call), "path": path, "version": self.version })
    }

    fn show_outcome(&self, (): &(), _: &Arc<Bridge>) -> Value {
        Value::Null
    }

    fn outcome(&self, _: IgnoredAny, _: Option<()>, _: &Bridge) -> Result<(), Failure> {
        Ok(())
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("fs.remember", |bridge, (agent, path, version): (ScopeId, PathBuf, Option<String>)| {
        Ok(bridge.live_agent(agent).map(|agent| observed::remember(&agent, path, version)))
    });
    methods.now("fs.expectation", |bridge, (agent, path): (ScopeId, PathBuf)| {
        Ok(observed::expectation(&*bridge.agent(agent)?, &path))
    });
}
