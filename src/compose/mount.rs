//! Mounts rows into a scope, and reports every one that fails.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::expression::compute;
use super::include::{self, Included};
use super::inert::{inert_reason, is_built_in};
use super::presets::{self, Definition};
use crate::agent::Scope;
use crate::builtin::{Config, Mount, ROWS, RowKind};
use crate::config::{Kind, Node, Position, Problem, Problems, Row, Settings, current_name, suggest};
use crate::plugin::{Fault, PluginRow, Plugins};

/// `base` is the folder that `baseUrl` stands for.
pub(super) async fn mount_all(rows: &[&Row], at: &Mount<'_>, base: &Path) -> Result<(), Problems> {
    let (problems, needs, plugins, including) = Default::default();
    let mut mounter = Mounter { at, base: base.to_owned(), problems, needs, plugins, including };
    for row in rows {
        mounter.row(row, at.scope).await;
    }
    let Mounter { mut problems, needs, plugins, .. } = mounter;
    for (row, plugin) in plugins {
        problems.0.extend(Plugins::of(at.host).settle(plugin).await.map(|fault| match fault {
            Fault::Failed(cause) => failed(&row, &cause),
            Fault::Waiting(services) => waiting(&row, &services.join("`, `")),
        }));
    }
    let unmet = needs.into_iter().filter(|(_, scope, service)| !scope.offers(service));
    problems.0.extend(unmet.map(|(row, _, service)| waiting(&row, &service)));
    problems.into_result()
}

struct Mounter<'a> {
    at: &'a Mount<'a>,
    base: PathBuf,
    problems: Problems,
    /// Checked last, since a service may come from a later row.
    needs: Vec<(Row, Scope, String)>,
    plugins: Vec<(Row, PluginRow)>,
    /// The `cordis:include` rows around the one being mounted.
    including: Vec<Position>,
}

impl Mounter<'_> {
    async fn row(&mut self, row: &Row, scope: &Scope) {
        if let Err(problem) = Box::pin(self.try_row(row, scope)).await {
            self.problems.0.push(problem);
        }
    }

    async fn try_row(&mut self, row: &Row, scope: &Scope) -> Result<(), Problem> {
        let subject = format!("the row `{}`", row.label());
        let warnings = &self.at.host.env.warnings;
        let kind = ROWS.iter().find(|kind| kind.name == current_name(&row.name));
        if let (None, Some(reason)) = (kind, inert_reason(&row.name)) {
            if let Some(asked) =
                row.config.as_ref().or(row.disabled.as_ref()).filter(|_| is_built_in(&row.name))
            {
                warnings.warn(Problem::new(format!("{subject} has no effect: {reason}")).at(&asked.at));
            }
            return Ok(());
        }
        if let Some(flag) = &row.disabled
            && compute(self.at.host, scope, &self.base, flag, &subject)
                .await?
                .is_some_and(|value| is_truthy(&value))
        {
            return Ok(());
        }
        if row.group.is_none() && is_plugin(&row.name) {
            let mounted = Plugins::of(self.at.host).mount(row, scope, &self.base).await;
            self.plugins.push((row.clone(), mounted.map_err(|failure| failed(row, &failure.message))?));
            return Ok(());
        }
        self.needs.extend(row.inject.iter().map(|service| (row.clone(), scope.clone(), service.clone())));
        if let Some(rows) = &row.group {
            let group = scope.isolate(row.isolate.clone());
            for row in rows {
                self.row(row, &group).await;
            }
            return Ok(());
        }
        match current_name(&row.name) {
            include::NAME => self.include(row, scope).await,
            presets::DECLARING_ROW => self.declare(row, scope),
            _ => self.native(kind.ok_or_else(|| unsupported(row))?, row, scope, &subject).await,
        }
    }

    async fn include(&mut self, row: &Row, scope: &Scope) -> Result<(), Problem> {
        if self.including.iter().any(|outer| outer.is_same(&row.at)) {
            return Err(Problem::new(format!("the row `{}` includes itself", row.label())).at(&row.at));
        }
        let Included { rows, base } = include::read(row, self.at.host, &self.base)?;
        let outer = std::mem::replace(&mut self.base, base);
        self.including.push(row.at.clone());
        let group = scope.isolate(row.isolate.clone());
        for row in &rows {
            self.row(row, &group).await;
        }
        self.including.pop();
        self.base = outer;
        Ok(())
    }

    fn declare(&self, row: &Row, scope: &Scope) -> Result<(), Problem> {
        if self.at.in_preset {
            let problem = Problem::new("a preset cannot declare another").at(&row.at);
            return Err(problem.fix("insert the row from a patch"));
        }
        let definition = Definition::declared(row, &self.base)?;
        let id = &definition.listing.id;
        if let Some(first) = scope.all::<Definition>().iter().find(|other| other.listing.id == *id) {
            let cause = format!("the preset `{id}` is already declared at {}", first.listing.origin);
            return Err(Problem::new(cause).at(&row.at).fix("give one of them another `id`, or disable it"));
        }
        scope.add(definition);
        Ok(())
    }

    async fn native(
        &mut self,
        kind: &'static RowKind,
        row: &Row,
        scope: &Scope,
        subject: &str,
    ) -> Result<(), Problem> {
        let empty = Node { kind: Kind::Map(Vec::new()), at: row.at.clone() };
        let written = row.config.as_ref().unwrap_or(&empty);
        let mut value =
            compute(self.at.host, scope, &self.base, written, subject).await?.unwrap_or(json!({}));
        let settings = scope.nearest::<Arc<Settings>>().unwrap_or_default();
        let overlaid = settings.take(kind.name).map(|section| section.overlay(written, &mut value));
        let written = overlaid.as_ref().unwrap_or(written);
        for key in kind.unused {
            if value.as_object_mut().and_then(|config| config.shift_remove(*key)).is_some() {
                let place = written.entry(key).map_or(&written.at, |entry| &entry.at);
                let cause = format!("{place}: {subject}: `{key}` has no effect in qdsh");
                self.at.host.env.warnings.warn(cause);
            }
        }
        let mounted = (kind.mount)(Config { written, value, subject }, &Mount { scope, ..*self.at }).await;
        // With settings over a patch, the fault may lie in either.
        let patched =
            row.config.as_ref().filter(|config| overlaid.is_some() && config.at.file.path.is_some());
        mounted.map_err(|problem| patched.iter().fold(problem, |problem, config| problem.at(&config.at)))?;
        for service in kind.provides {
            scope.offer(service);
        }
        self.needs
            .extend(kind.injects.iter().map(|service| (row.clone(), scope.clone(), service.to_string())));
        Ok(())
    }
}

/// As JavaScript has it, since `disabled: !!js process.env.CI` is a natural thing to write.
pub(super) fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}

/// dsh's own packages need Node and its internals, so they are native rows here or nothing.
fn is_plugin(name: &str) -> bool {
    !name.starts_with("@deepseek-ai/") && !name.starts_with("cordis:")
}

fn failed(row: &Row, cause: &str) -> Problem {
    let cause = format!("the row `{}` cannot start: {cause}", row.label());
    Problem::new(cause).at(&row.at).fix(format!("mend the plugin, or {}", how_to_disable(row)))
}

fn waiting(row: &Row, service: &str) -> Problem {
    let cause = format!("the row `{}` waits for the service `{service}`, which no row provides", row.label());
    Problem::new(cause).at(&row.at).fix(format!("enable a row that provides it, or {}", how_to_disable(row)))
}

fn unsupported(row: &Row) -> Problem {
    let problem =
        Problem::new(format!("the row `{}` is {}, which qdsh does not have", row.label(), row.name))
            .at(&row.at);
    let short = |name: &'static str| name.trim_start_matches("@deepseek-ai/");
    match suggest(row.name.trim_start_matches("@deepseek-ai/"), ROWS.iter().map(|kind| short(kind.name))) {
        Some(near) => problem
            .fix(format!("write `@deepseek-ai/{near}` if that was meant; otherwise {}", how_to_disable(row))),
        None => problem.fix(how_to_disable(row)),
    }
}

fn how_to_disable(row: &Row) -> String {
    match &row.id {
        Some(id) => format!(
            "add `disabled: true` to the row or, to keep it for dsh, add to $DSH_HOME/qdsh/cordis.patch.yml:\n- {{ id: {id}, disabled: true }}"
        ),
        None => "add `disabled: true` to the row".to_owned(),
    }
}
