//! Patches: lists of entries that insert rows, or find one by id and change it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{AppliesTo, BundleSwitch, Node, PresetPatch, Row, current_id, current_name, foreign};
use crate::base::{Problem, SourceFile, Warnings};

/// The rows that result from applying a series of patches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Composition {
    pub rows: Vec<Row>,
    pub preset_patches: Vec<PresetPatch>,
}

impl Composition {
    /// Adds the rows of a file that lists them plainly, as a preset does.
    pub(crate) fn extend(&mut self, file: &Arc<SourceFile>, applies_to: AppliesTo) -> Result<(), Problem> {
        self.rows.extend(Row::read_list(&file.parse_list()?, "a composition", applies_to)?);
        self.check_ids()
    }

    pub(crate) fn patch(&mut self, file: &Arc<SourceFile>, warnings: &Warnings) -> Result<(), Problem> {
        self.apply_all(&file.parse_list()?, warnings)
    }

    /// A user's patch may also have a [`BundleSwitch`], which has had its effect by now.
    pub(crate) fn user_patch(&mut self, file: &Arc<SourceFile>, warnings: &Warnings) -> Result<(), Problem> {
        let patch = file.parse_list()?;
        let mut entries = patch.list("a patch")?.iter().filter(|entry| !BundleSwitch::is_one(entry));
        entries.try_for_each(|entry| self.apply(entry, warnings))?;
        self.check_ids()
    }

    pub(crate) fn apply_all(&mut self, patch: &Node, warnings: &Warnings) -> Result<(), Problem> {
        patch.list("a patch")?.iter().try_for_each(|entry| self.apply(entry, warnings))?;
        self.check_ids()
    }

    fn apply(&mut self, entry: &Node, warnings: &Warnings) -> Result<(), Problem> {
        if let Some(extra) = entry.entries().iter().find(|key| key.key != "id" && key.key != "insert")
            && entry.get("insert").is_some()
        {
            let problem = Problem::new(format!("an entry that inserts rows cannot also set `{}`", extra.key));
            return Err(problem.at(&extra.at).fix("indent it under its row, or give it an entry of its own"));
        }
        if BundleSwitch::is_one(entry) {
            return Err(Problem::new("only a user's patch file can leave a bundle out").at(&entry.at));
        }
        if entry.get("preset").is_some() {
            self.preset_patches.push(PresetPatch::read(entry)?);
            return Ok(());
        }
        let inserted = |applies_to| {
            // `insert` is null when all its rows are commented out.
            let read = |rows: &Node| {
                if rows.is_null() { Ok(Vec::new()) } else { Row::read_list(rows, "`insert`", applies_to) }
            };
            entry.get("insert").map(read).transpose()
        };
        let Some(id) = entry.get("id") else {
            let no_target = || Problem::new("a patch entry needs an `id` or an `insert`").at(&entry.at);
            let fix = "to add a row, write it under `- insert:`";
            for row in inserted(AppliesTo::EveryAgent)?.ok_or_else(|| no_target().fix(fix))? {
                self.insert(row);
            }
            return Ok(());
        };
        let wanted: String = id.read("`id`")?;
        let known = find(&mut self.rows, &wanted).map(|row| row.name.clone());
        let Some(name) = known.clone().or_else(|| foreign::name_in_dsh(&wanted, entry)) else {
            let ours = Row::walk(&self.rows).into_iter().filter_map(|row| row.id.as_deref());
            let ids = ours.chain(foreign::ids_in_dsh().map(|id| -> &str { id }));
            let problem = Problem::new(format!("no row has the id `{wanted}`, so this entry does nothing"));
            warnings.warn(
                problem.at(&id.at).fix("to add a row, write it under `- insert:`").suggesting(&wanted, ids),
            );
            return Ok(());
        };
        if let Some(node) = entry.get("name")
            && let expected = node.read::<String>("`name`")?
            && current_name(&expected) != current_name(&name)
        {
            let cause = format!("the row `{wanted}` is {name}, not {expected}, so this entry does nothing");
            warnings.warn(
                Problem::new(cause).at(&node.at).fix("remove `name`, or disable the row and insert another"),
            );
            return Ok(());
        }
        if known.is_none() {
            let row = Row::named(Some(wanted.clone()), name, &entry.at, AppliesTo::EveryAgent);
            self.rows.push(Row { is_implied: true, ..row });
        }
        let row = find(&mut self.rows, &wanted).expect("the row was found or added");
        match (inserted(row.applies_to)?, &mut row.group) {
            (Some(rows), Some(group)) => {
                group.extend(rows);
                row.history.push(entry.clone());
            }
            (Some(_), None) => {
                let problem =
                    Problem::new(format!("`{wanted}` is not a group, so nothing can be inserted into it"));
                return Err(problem.at(&id.at).fix("remove `id` to insert at the top level"));
            }
            (None, _) => row.update(entry)?,
        }
        Ok(())
    }

    /// qdsh's base has rows that dsh's lacks, so a patch that is right for dsh may insert an id that is taken here.
    fn insert(&mut self, row: Row) {
        let is_free_in_dsh = |old: &Row| {
            old.is_implied || (old.at.file.path.is_none() && foreign::is_missing_from_a_base(old.label()))
        };
        let same = self.rows.iter_mut().find(|old| {
            have_one_id(old, &row)
                && current_name(&old.name) == current_name(&row.name)
                && (is_free_in_dsh(old) || (old.at.file.path.is_none() && row.is_from_bundle()))
        });
        if let Some(old) = same {
            *old = row;
            return;
        }
        // The older row stays, and later entries reach the new one, as they do in dsh.
        for new in Row::walk(std::slice::from_ref(&row)) {
            for old in self.rows.iter_mut().filter(|old| have_one_id(old, new) && is_free_in_dsh(old)) {
                old.id = None;
            }
        }
        self.rows.push(row);
    }

    fn check_ids(&self) -> Result<(), Problem> {
        let mut seen = HashMap::new();
        for row in Row::walk(&self.rows) {
            if let Some(id) = &row.id
                && let Some(first) = seen.insert(current_id(id), row)
            {
                return Err(Problem::new(format!("two rows have the id `{id}`"))
                    .at(&row.at)
                    .at(&first.at)
                    .fix(format!("rename one, or change the first with `- id: {id}` outside `insert`")));
            }
        }
        Ok(())
    }
}

fn have_one_id(one: &Row, other: &Row) -> bool {
    one.id.is_some() && one.id.as_deref().map(current_id) == other.id.as_deref().map(current_id)
}

fn find<'a>(rows: &'a mut [Row], id: &str) -> Option<&'a mut Row> {
    rows.iter_mut().find_map(|row| {
        if row.id.as_deref().map(current_id) == Some(current_id(id)) {
            return Some(row);
        }
        find(row.group.as_mut()?, id)
    })
}
