//! A plugin's `fs` service, as the native tools use it. `js/dsh/system/provided-fs.js` is the other end.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::bytes::Base64;
use super::sandbox::show_policy;
use crate::agent::{ScopeId, ToolError};
use crate::base::Code;
use crate::plugin::bridge::{Callback, Function, Methods};
use crate::sandbox::{self, Policy};
use crate::services::fs::{Expect, Fs, Info, MAX_WHOLE_BYTES, Target};

struct PluginFs(Callback);

impl PluginFs {
    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, ToolError> {
        Ok(self.0.call(None, &(method, params)).await?)
    }

    async fn read(
        &self,
        method: &str,
        target: &Target,
        policy: &Policy,
    ) -> Result<Box<dyn Read + Send>, ToolError> {
        Target { real: sandbox::resolve(&target.real), ..target.clone() }.check_readable(policy)?;
        let Base64(bytes) =
            self.ask(method, json!({ "path": target.real, "maxBytes": MAX_WHOLE_BYTES })).await?;
        Ok(Box::new(Cursor::new(bytes)))
    }
}

#[async_trait]
impl Fs for PluginFs {
    async fn resolve(&self, path: &str, cwd: &Path) -> Result<Target, ToolError> {
        let (real, shown): (PathBuf, PathBuf) =
            self.ask("resolve", json!({ "path": path, "cwd": cwd.to_string_lossy() })).await?;
        Ok(Target { real, shown: Target::name(&shown, cwd) })
    }

    async fn stat(&self, target: &Target) -> Result<Option<Info>, ToolError> {
        self.ask("stat", json!({ "path": target.real })).await
    }

    async fn open(&self, target: &Target, policy: &Policy) -> Result<Box<dyn Read + Send>, ToolError> {
        self.read("read", target, policy).await
    }

    async fn open_to_show(
        &self,
        target: &Target,
        policy: &Policy,
    ) -> Result<Box<dyn Read + Send>, ToolError> {
        self.read("show", target, policy).await
    }

    fn shows_stored_bytes(&self) -> bool {
        false
    }

    async fn write(
        &self,
        target: &Target,
        bytes: Vec<u8>,
        expect: Option<Expect>,
        policy: &Policy,
    ) -> Result<String, ToolError> {
        let content =
            String::from_utf8(bytes).map_err(|_| target.error(Code::FsNotText, "it is not UTF-8 text"))?;
        let denial =
            (!policy.may_write(&sandbox::resolve(&target.real))).then(|| sandbox::denial_marker(policy.mode));
        let policy = show_policy(policy, None);
        let params = json!({ "path": target.real, "content": content, "expect": expect, "policy": policy, "denial": denial });
        self.ask("write", params).await
    }
}

#[derive(Deserialize)]
struct Provide {
    scope: ScopeId,
    serve: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("fs.provide", |bridge, Provide { scope, serve }| {
        Ok(bridge
            .hold_registered(bridge.scope(scope)?.provide::<dyn Fs>(Arc::new(PluginFs(serve.bind(bridge))))))
    });
}
