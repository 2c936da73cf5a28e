//! Mounts rows into a scope, and reports every one that fails.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::advice::{PatchAddress, RowContext};
use super::deferred::{Deferred, awaited_services};
use super::expression::{compute, is_truthy, may_be_disabled};
use super::include::{self, Included};
use super::inert::{is_built_in, native_kind, why_inert};
use super::mounted_rows::{MountedRow, MountedRows, Outcome};
use super::presets::{self, Definition};
use super::settle::settle_all;
use crate::agent::Scope;
use crate::base::{Position, Problem, Problems};
use crate::config::{Kind, Node, PresetPatch, Row, Settings, current_name, current_preset};
use crate::features::{Config, Mount, RowKind};
use crate::plugin::{Audited, PluginRow, Plugins, Wait};

/// `base` is the folder that `baseUrl` refers to. `preset` is the id of the preset being mounted, if any.
pub(super) async fn mount_all(
    rows: &[&Row],
    at: &Mount<'_>,
    base: &Path,
    preset: Option<&str>,
) -> Result<(), Problems> {
    let mut preset_patches: Vec<PresetPatch> = at.host.scope.all();
    preset_patches.retain(|preset_patch| Some(current_preset(&preset_patch.preset)) == preset);
    let place = Place { base: base.to_owned(), ..Place::default() };
    let (problems, needs, plugins, ids, mounted) = Default::default();
    let deferred = Some(Vec::new());
    let mut mounter =
        Mounter { at, place, preset, preset_patches, ids, problems, needs, plugins, mounted, deferred };
    for row in rows {
        mounter.row(row, at.scope).await;
        mounter.mount_ready().await;
    }
    mounter.mount_remaining().await;
    let Mounter { mut problems, needs, plugins, preset_patches, ids, mounted, .. } = mounter;
    at.scope.add(MountedRows(mounted.into()));
    for warning in preset_patches.iter().filter_map(|preset_patch| preset_patch.unmatched_warning(&ids)) {
        at.host.env.warnings.warn(warning);
    }
    let started = settle_all(plugins, at, &mut problems).await;
    for (context, _, service) in needs.into_iter().filter(|(_, scope, service)| !scope.offers(service)) {
        problems.0.push(context.waiting(&Wait { services: vec![service], uses: Vec::new() }));
    }
    if !started.is_empty() && problems.0.is_empty() && at.scope.nearest::<Audited>().is_none() {
        Plugins::of(at.host).warn_of_gaps(&started).await;
    }
    problems.into_result()
}

/// Where a row stands in the configuration.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The folder that `baseUrl` refers to.
    base: PathBuf,
    /// The `cordis:include` rows around it.
    including: Vec<Position>,
    /// The labels of the groups and includes around it, from the outermost in.
    groups: Vec<String>,
}

struct Mounter<'a> {
    at: &'a Mount<'a>,
    place: Place,
    preset: Option<&'a str>,
    preset_patches: Vec<PresetPatch>,
    /// The ids of all rows seen so far.
    ids: Vec<String>,
    problems: Problems,
    /// The services that rows require. Checked last, since a later row may provide one.
    needs: Vec<(RowContext, Scope, String)>,
    plugins: Vec<(RowContext, Result<PluginRow, String>)>,
    mounted: Vec<MountedRow>,
    /// `None` once no row is left to provide what they wait for.
    deferred: Option<Vec<Deferred>>,
}

impl Mounter<'_> {
    fn context(&self, row: &Row) -> RowContext {
        let address = match self.preset {
            Some(preset) => PatchAddress::Preset(preset.to_owned()),
            None if self.place.including.is_empty() => PatchAddress::Id,
            None => PatchAddress::None,
        };
        RowContext { row: row.clone(), address }
    }

    fn need(&mut self, row: &Row, scope: &Scope, services: &[impl ToString]) {
        for service in services {
            self.needs.push((self.context(row), scope.clone(), service.to_string()));
        }
    }

    fn record(&mut self, row: &Row, outcome: Outcome) {
        self.mounted.push(MountedRow { row: row.clone(), group: self.place.groups.last().cloned(), outcome });
    }

    /// Records `row` and the rows of its group as disabled by `flag`.
    fn record_disabled(&mut self, row: &Row, flag: &Node) {
        self.record(row, Outcome::Disabled(flag.clone()));
        self.place.groups.push(row.label().to_owned());
        row.group.iter().flatten().for_each(|inner| self.record_disabled(inner, flag));
        self.place.groups.pop();
    }

    /// Mounts `rows`, which the group or include `outer` holds.
    async fn nested(&mut self, outer: &Row, rows: &[Row], scope: &Scope) {
        self.record(outer, Outcome::Structural);
        self.place.groups.push(outer.label().to_owned());
        let group = scope.isolate(outer.isolate.clone());
        for row in rows {
            self.row(row, &group).await;
        }
        self.place.groups.pop();
    }

    async fn row(&mut self, row: &Row, scope: &Scope) {
        if let Err(problem) = Box::pin(self.try_row(row, scope)).await {
            self.problems.0.push(problem);
        }
    }

    async fn mount_deferred(&mut self, Deferred { row, scope, place, .. }: Deferred) {
        let outer = std::mem::replace(&mut self.place, place);
        self.row(&row, &scope).await;
        self.place = outer;
    }

    async fn mount_ready(&mut self) {
        while let Some(rows) = &mut self.deferred
            && let Some(ready) = rows.iter().position(Deferred::is_ready)
        {
            let row = rows.remove(ready);
            self.mount_deferred(row).await;
        }
    }

    /// The rows whose services never came are mounted too, since an expression may allow for that.
    async fn mount_remaining(&mut self) {
        if self.deferred.as_ref().is_some_and(|rows| !rows.is_empty())
            && let Some(plugins) = Plugins::running(self.at.host)
        {
            plugins.refresh().await;
            self.mount_ready().await;
        }
        for row in self.deferred.take().unwrap_or_default() {
            self.mount_deferred(row).await;
        }
    }

    async fn try_row(&mut self, written: &Row, scope: &Scope) -> Result<(), Problem> {
        self.ids.extend(written.id.clone());
        let row = &self
            .preset_patches
            .iter()
            .try_fold(written.clone(), |row, preset_patch| preset_patch.apply(row))?;
        let services = awaited_services(row, scope);
        if let Some(deferred) = self.deferred.as_mut().filter(|_| !services.is_empty()) {
            let (row, scope, place) = (written.clone(), scope.clone(), self.place.clone());
            deferred.push(Deferred { row, scope, place, services });
            return Ok(());
        }
        let subject = format!("the row `{}`", row.label());
        let warnings = &self.at.host.env.warnings;
        let kind = native_kind(row);
        if let Some(reason) = why_inert(row) {
            let flag = row.disabled.as_ref().filter(|_| may_be_disabled(row));
            if let Some(asked) = row.config.as_ref().or(flag).filter(|_| is_built_in(row)) {
                warnings.warn(Problem::new(format!("{subject} has no effect: {reason}")).at(&asked.at));
            }
            self.record(row, Outcome::Inert(reason));
            return Ok(());
        }
        if let Some(flag) = &row.disabled
            && compute(self.at.host, scope, &self.place.base, flag, &subject)
                .await?
                .is_some_and(|value| is_truthy(&value))
        {
            self.record_disabled(row, flag);
            return Ok(());
        }
        if kind.is_none() && row.is_plugin() {
            let mounted = Plugins::of(self.at.host).mount(row, scope, &self.place.base, self.preset).await;
            if let Ok(plugin) = &mounted {
                self.record(row, Outcome::Plugin(*plugin));
            }
            self.plugins.push((self.context(row), mounted.map_err(|failure| failure.message)));
            return Ok(());
        }
        self.need(row, scope, &row.inject);
        if let Some(rows) = &row.group {
            self.nested(row, rows, scope).await;
            return Ok(());
        }
        match current_name(&row.name) {
            include::NAME => self.include(row, scope).await,
            presets::DECLARING_ROW => self.declare(row, scope),
            _ => {
                self.native(kind.ok_or_else(|| self.context(row).unsupported())?, row, scope, &subject).await
            }
        }
    }

    async fn include(&mut self, row: &Row, scope: &Scope) -> Result<(), Problem> {
        if self.place.including.iter().any(|outer| outer.is_same(&row.at)) {
            return Err(Problem::new(format!("the row `{}` includes itself", row.label())).at(&row.at));
        }
        let Included { rows, base } = include::read(row, self.at.host, &self.place.base)?;
        let outer = std::mem::replace(&mut self.place.base, base);
        self.place.including.push(row.at.clone());
        self.nested(row, &rows, scope).await;
        self.place.including.pop();
        self.place.base = outer;
        Ok(())
    }

    fn declare(&mut self, row: &Row, scope: &Scope) -> Result<(), Problem> {
        if self.at.in_preset {
            let problem = Problem::new("a preset cannot declare another").at(&row.at);
            return Err(problem.fix("insert the row from a patch"));
        }
        let definition = Definition::declared(row, &self.place.base)?;
        let id = &definition.listing.id;
        if let Some(first) = scope.all::<Definition>().iter().find(|other| other.listing.id == *id) {
            let cause = format!("the preset `{id}` is already declared at {}", first.listing.origin);
            return Err(Problem::new(cause).at(&row.at).fix("give one of them another `id`, or disable it"));
        }
        scope.add(definition);
        self.record(row, Outcome::Structural);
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
            compute(self.at.host, scope, &self.place.base, written, subject).await?.unwrap_or(json!({}));
        let settings = scope.nearest::<Arc<Settings>>().unwrap_or_default();
        let section = settings.take(kind.name);
        let overlaid = section.map(|section| section.overlay(written, &mut value));
        let written = overlaid.as_ref().unwrap_or(written);
        for key in kind.unused {
            if value.as_object_mut().and_then(|config| config.shift_remove(*key)).is_some() {
                let place = written.entry(key).map_or(&written.at, |entry| &entry.at);
                let cause = format!("{place}: {subject}: `{key}` has no effect in qdsh");
                self.at.host.env.warnings.warn(cause);
            }
        }
        let settings = section.map(|section| section.written.value.clone());
        self.record(row, Outcome::Native { config: value.clone(), settings });
        let mounted = (kind.mount)(Config { written, value, subject }, &Mount { scope, ..*self.at }).await;
        // When settings override a patch, the bad value may be in either file, so point at both.
        let patched =
            row.config.as_ref().filter(|config| overlaid.is_some() && config.at.file.path.is_some());
        mounted.map_err(|problem| patched.iter().fold(problem, |problem, config| problem.at(&config.at)))?;
        for service in kind.provides {
            scope.offer(service);
        }
        self.need(row, scope, kind.injects);
        Ok(())
    }
}
