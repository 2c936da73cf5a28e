//! Writes a profile as dsh does: `dependencies`, `dsh.profile.bundles` and `node_modules`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use super::package::{MANIFEST, MODULES, Manifest};
use super::source::{check_name, is_built_in};
use super::transaction::Transaction;
use super::{PackageTree, cannot};
use crate::base::{Home, Problem, SourceFile, os};
use crate::config::{Frontend, PATCH_FILE, Profile};

/// The profile to change. It need not exist yet.
pub(crate) struct TargetProfile {
    pub name: String,
    pub dir: PathBuf,
}

/// The profile's `package.json`. Rewriting it preserves the other keys, their order and the indentation.
pub(super) struct Document {
    json: Value,
    indent: String,
    pub dependencies: Map<String, Value>,
    pub bundles: Vec<String>,
}

impl TargetProfile {
    /// Fails on a `package.json` that could not be updated, so that nothing is fetched in vain.
    pub(crate) fn open(home: &Home, name: &str) -> Result<Self, Problem> {
        let target = Self { name: name.to_owned(), dir: Profile::folder(home, name)? };
        target.read().map(|_| target)
    }

    pub(crate) fn exists(&self) -> bool {
        self.dir.join(MANIFEST).exists()
    }

    pub(crate) fn add(&self, trees: &[PackageTree]) -> Result<(), Problem> {
        let failed = cannot("write", &self.dir);
        let mut transaction = Transaction::begin(&self.dir).map_err(&failed)?;
        let (mut document, scratch) = (self.read()?, transaction.scratch());
        for tree in trees {
            let place = Path::new(MODULES).join(&tree.name);
            self.check_origin(tree)?;
            tree.write(&scratch).map_err(&failed)?;
            transaction.replace(&self.dir.join(&place), &scratch.join(&place)).map_err(&failed)?;
            document.dependencies.insert(tree.name.clone(), tree.package().spec.clone().into());
            if !tree.is_bundle() {
                document.bundles.retain(|name| *name != tree.name);
            } else if !document.bundles.contains(&tree.name) {
                document.bundles.push(tree.name.clone());
            }
        }
        let patch = self.dir.join(PATCH_FILE);
        if !self.exists() && patch.symlink_metadata().is_err() {
            fs::write(scratch.join(PATCH_FILE), Profile::EMPTY_PATCH).map_err(&failed)?;
            transaction.replace(&patch, &scratch.join(PATCH_FILE)).map_err(&failed)?;
        }
        transaction.commit(&self.dir.join(MANIFEST), &document.into_text()).map_err(&failed)
    }

    /// A folder must not be replaced by a link to itself, or by a partial copy.
    fn check_origin(&self, tree: &PackageTree) -> Result<(), Problem> {
        let dir = os::canonicalize(&self.dir).map_err(cannot("read", &self.dir))?;
        let modules = os::canonicalize(dir.join(MODULES)).unwrap_or_else(|_| dir.join(MODULES));
        let Some(origin) = &tree.package().folder else { return Ok(()) };
        if *origin == dir || origin.starts_with(modules.join(&tree.name)) {
            return Err(Problem::new(format!("{} is part of the profile", origin.display()))
                .fix("move the package out of the profile, and add it from there"));
        }
        Ok(())
    }

    pub(crate) fn remove(&self, names: &[String]) -> Result<(), Problem> {
        let failed = cannot("write", &self.dir);
        let mut transaction = Transaction::begin(&self.dir).map_err(&failed)?;
        let mut document = self.read()?;
        let listed: Vec<_> = document.dependencies.keys().chain(&document.bundles).cloned().collect();
        for name in names {
            check_name(name)?;
            if !listed.contains(name) {
                return Err(self.lacks(name).suggesting(name, listed.iter().map(String::as_str)));
            }
            if document.dependencies.shift_remove(name).is_some() {
                transaction.remove(&self.dir.join(MODULES).join(name)).map_err(&failed)?;
            } else if is_built_in(name) {
                return Err(Problem::new(format!("{name} is built in, not installed")).fix(format!(
                    "to do without it, edit `bundles` in {}",
                    self.dir.join(MANIFEST).display()
                )));
            }
            document.bundles.retain(|bundle| bundle != name);
        }
        transaction.commit(&self.dir.join(MANIFEST), &document.into_text()).map_err(&failed)
    }

    pub(super) fn lacks(&self, name: &str) -> Problem {
        Problem::new(format!("the profile `{}` has no package {name}", self.name))
            .fix(format!("`qdsh plugin list --profile {}` shows its packages", self.name))
    }

    /// A line for each installed package, with its name and the source that it was added from.
    pub(crate) fn list(&self) -> Result<Vec<String>, Problem> {
        let packages = self.read()?.dependencies.into_iter();
        Ok(packages.map(|(name, spec)| format!("{name} {}", spec.as_str().unwrap_or_default())).collect())
    }

    pub(super) fn read(&self) -> Result<Document, Problem> {
        let (path, first) =
            (self.dir.join(MANIFEST), Profile::first_manifest(&self.name, Frontend::named(&self.name)));
        let (json, indent) = match SourceFile::read_if_present(&path)? {
            Some(file) => (Manifest::parse(&file)?.json, indent_of(&file.text)),
            None => (first.clone(), indent_of("")),
        };
        let wrong =
            |key: &str, what: &str| Problem::new(format!("{}: `{key}` must be {what}", path.display()));
        let object = |key: &str, value: &Value| match value {
            Value::Null => Ok(Map::new()),
            value => value.as_object().cloned().ok_or_else(|| wrong(key, "an object")),
        };
        object("dsh", &json["dsh"])?;
        object("dsh.profile", &json["dsh"]["profile"])?;
        let bundles = json.pointer("/dsh/profile/bundles").unwrap_or(&first["dsh"]["profile"]["bundles"]);
        let bundles = serde_json::from_value(bundles.clone())
            .map_err(|_| wrong("dsh.profile.bundles", "a list of names"))?;
        Ok(Document { dependencies: object("dependencies", &json["dependencies"])?, bundles, json, indent })
    }
}

impl Document {
    fn into_text(self) -> String {
        let Self { mut json, indent, mut dependencies, bundles } = self;
        dependencies.sort_keys();
        json["dependencies"] = dependencies.into();
        json["dsh"]["profile"]["bundles"] = json!(bundles);
        let mut text = Vec::new();
        json.serialize(&mut Serializer::with_formatter(
            &mut text,
            PrettyFormatter::with_indent(indent.as_bytes()),
        ))
        .expect("a JSON value can be written to memory");
        format!("{}\n", String::from_utf8_lossy(&text))
    }
}

fn indent_of(text: &str) -> String {
    let mut indents = text.lines().filter_map(|line| line.split_once('"').map(|(before, _)| before));
    indents.find(|before| !before.is_empty() && before.trim().is_empty()).unwrap_or("  ").to_owned()
}
