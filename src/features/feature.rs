//! The `Feature` trait: a built-in row is a config type that mounts itself into a scope.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::agent::{Host, Scope};
use crate::base::Problem;
use crate::config::Node;

/// Where a row is being mounted.
pub(crate) struct Mount<'a> {
    pub scope: &'a Scope,
    pub host: &'a Arc<Host>,
    /// The row belongs to a preset, not to the host.
    pub in_preset: bool,
}

pub(crate) trait Feature: DeserializeOwned + JsonSchema + Send {
    /// dsh's package name for the row.
    const NAME: &'static str;
    const INJECTS: &'static [&'static str] = &[];
    const PROVIDES: &'static [&'static str] = &[];
    /// Config keys for dsh features that qdsh lacks. They are accepted with a warning.
    const UNUSED: &'static [&'static str] = &[];

    fn mount(self, at: &Mount<'_>) -> impl Future<Output = anyhow::Result<()>> + Send;
}

/// A row's config: its YAML source, its evaluated value, and the row's name for error messages.
pub(crate) struct Config<'a> {
    pub written: &'a Node,
    pub value: Value,
    pub subject: &'a str,
}

/// A [`Feature`] with its type erased, for the table of rows.
pub(crate) struct RowKind {
    pub name: &'static str,
    pub injects: &'static [&'static str],
    pub provides: &'static [&'static str],
    pub unused: &'static [&'static str],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// Reads a config without mounting it.
    pub check: fn(Config<'_>) -> Result<(), Problem>,
    pub mount: for<'a> fn(Config<'a>, &'a Mount<'a>) -> BoxFuture<'a, Result<(), Problem>>,
}

impl RowKind {
    pub(super) const fn of<F: Feature + 'static>() -> Self {
        Self {
            name: F::NAME,
            injects: F::INJECTS,
            provides: F::PROVIDES,
            unused: F::UNUSED,
            schema: F::json_schema,
            check: |Config { written, value, subject }| written.read_value::<F>(value, subject).map(drop),
            mount: |Config { written, value, subject }, at| {
                Box::pin(async move {
                    let mounted = written.read_value::<F>(value, subject)?.mount(at).await;
                    mounted.map_err(|error| Problem::new(format!("{subject}: {error:#}")).at(&written.at))
                })
            },
        }
    }
}
