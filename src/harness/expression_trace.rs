//! Whether a row would mount, and the value of each of its expressions, for `config explain`.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::expression::{evaluate, is_truthy, reads_service};
use super::inert::why_inert;
use crate::base::Environment;
use crate::config::{Kind, Mask, Node, Row};
use crate::plugin::ProfileRows;

/// Evaluates the expressions that mounting would, and no others: an expression can run commands.
pub(super) struct ExpressionTrace<'a> {
    pub rows: ProfileRows,
    /// The services that the row injects. No plugin runs here, so an expression that reads one has no value.
    pub injected: &'a [String],
    pub base: &'a Path,
    pub env: &'a Arc<Environment>,
    pub mask: &'a Mask,
    pub lines: String,
    pub faulty: bool,
}

impl ExpressionTrace<'_> {
    pub(super) async fn state(&mut self, row: &Row, groups: &[Row]) -> String {
        if let Some(reason) = why_inert(row) {
            return format!("inert, as {reason}");
        }
        for group in groups {
            if self.is_disabled(group, &format!("{}.disabled", group.label())).await {
                return format!("disabled with its group `{}`", group.label());
            }
        }
        if self.is_disabled(row, "disabled").await {
            return "disabled".into();
        }
        if let Some(config) = &row.config {
            self.visit("config", config).await;
        }
        if self.faulty { "an expression fails" } else { "enabled" }.into()
    }

    async fn is_disabled(&mut self, row: &Row, path: &str) -> bool {
        let Some(flag) = &row.disabled else { return false };
        self.visit(path, flag).await.is_some_and(|value| is_truthy(&value))
    }

    /// Reports each expression in `node`, and gives the value of a node that is not a collection.
    async fn visit(&mut self, path: &str, node: &Node) -> Option<Value> {
        let children: Vec<_> = match &node.kind {
            Kind::Scalar(value) => return Some(value.clone()),
            Kind::Js(source) => return self.report(path, source, node).await,
            Kind::List(items) => {
                items.iter().enumerate().map(|(n, item)| (format!("{path}[{n}]"), item)).collect()
            }
            Kind::Map(entries) => {
                entries.iter().map(|entry| (format!("{path}.{}", entry.key), &entry.value)).collect()
            }
        };
        for (path, child) in children {
            Box::pin(self.visit(&path, child)).await;
        }
        None
    }

    async fn report(&mut self, path: &str, source: &str, node: &Node) -> Option<Value> {
        let outcome = evaluate(self.env, &self.rows, self.base, node).await;
        let service = self.injected.iter().find(|service| reads_service(node, service));
        let shown = match &outcome {
            Ok(Some(value)) => format!("= {}", self.mask.computed(path, source, value)),
            Ok(None) => "= undefined".to_owned(),
            Err(problem) => service.map_or_else(
                || problem.cause.clone(),
                |service| format!("has a value only once a plugin provides `{service}`"),
            ),
        };
        let source = source.trim().replace('\n', "\n    ");
        self.lines += &self.mask.text(&format!("  {}: {path}\n    !!js {source}\n    {shown}\n", node.at));
        self.faulty |= outcome.is_err() && service.is_none();
        outcome.ok().flatten()
    }
}
