//! The layers of configuration, from the built-in rows to the command line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::presets::files;
use crate::base::{Environment, Home, Problem, SourceFile};
use crate::config::{AppliesTo, Bundle, Composition, PATCH_FILE, PresetPatch, Profile, Row};

const BASE: &str = include_str!("../../bundles/base.yml");
const STANDARD: &str = "<built-in>/standard/agent.cordis.yml";

#[derive(Clone, Debug)]
pub(crate) struct Layer {
    /// Its place in the order: `bundle`, `profile`, `home`, `qdsh` or `--patch`.
    pub role: &'static str,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// Rows inside the binary.
    Rows(Arc<SourceFile>, AppliesTo),
    Patch(Arc<SourceFile>),
    /// An optional patch file that does not exist.
    Absent(PathBuf),
}

impl Layer {
    pub(crate) fn file(&self) -> Option<&Arc<SourceFile>> {
        match &self.source {
            Source::Rows(file, _) | Source::Patch(file) => Some(file),
            Source::Absent(_) => None,
        }
    }
}

/// Every layer in the order that it applies, read but not parsed.
pub(crate) fn layers(home: &Home, profile: &Profile, patches: &[PathBuf]) -> Result<Vec<Layer>, Problem> {
    let mut layers = bundle_layers(profile)?;
    for (role, dir) in [("profile", &*profile.dir), ("home", home.root()), ("qdsh", &home.state())] {
        let path = dir.join(PATCH_FILE);
        let source = SourceFile::read_if_present(&path)?.map_or(Source::Absent(path), Source::Patch);
        layers.push(Layer { role, source });
    }
    for path in patches {
        layers.push(Layer { role: "--patch", source: Source::Patch(read_named_patch(path)?) });
    }
    Ok(layers)
}

/// An empty file is refused here alone: it is what `--patch <(command)` gives when the command fails, and the run
/// would go on without the guards that the patch was to add.
fn read_named_patch(path: &Path) -> Result<Arc<SourceFile>, Problem> {
    let file = SourceFile::read(path)?;
    let patch = file.parse()?;
    if patch.is_null() {
        let fix = "leave the flag out, or write [] for a patch with no entries";
        return Err(Problem::new("the file given with --patch is empty").at(&patch.at).fix(fix));
    }
    Ok(file)
}

/// The layers of the profile's bundles, which come before the user's own patches.
pub(crate) fn bundle_layers(profile: &Profile) -> Result<Vec<Layer>, Problem> {
    let mut sources = Vec::new();
    for bundle in &profile.bundles {
        match bundle {
            Bundle::Base => sources.extend([
                Source::Rows(SourceFile::embedded("<built-in>/base.yml", BASE), AppliesTo::EveryAgent),
                Source::Rows(files::read(STANDARD.as_ref())?, AppliesTo::Standard),
            ]),
            Bundle::Package { name, at } => {
                for path in profile.patches_of(name, at)? {
                    sources.push(Source::Patch(SourceFile::read(&path)?));
                }
            }
        }
    }
    Ok(sources.into_iter().map(|source| Layer { role: "bundle", source }).collect())
}

/// The rows that result from applying a profile's layers, and where they came from.
#[derive(Clone, Debug)]
pub(crate) struct Composed {
    pub profile: Profile,
    pub layers: Vec<Layer>,
    pub rows: Vec<Row>,
    pub preset_patches: Vec<PresetPatch>,
    /// The candidate paths of the settings file. Settings are merged into the rows at mount time.
    pub settings: [PathBuf; 3],
    /// Settings to try in place of the file's.
    pub draft_settings: Option<Arc<SourceFile>>,
    /// What applying the layers warned of.
    pub warnings: Vec<String>,
}

impl Composed {
    pub(crate) fn new(env: &Environment, profile: Profile, layers: Vec<Layer>) -> Result<Self, Problem> {
        let (mut composition, warnings) = (Composition::default(), env.warnings.recording());
        for layer in &layers {
            match &layer.source {
                Source::Rows(file, applies_to) => composition.extend(file, *applies_to)?,
                Source::Patch(file) => composition.patch(file, &warnings)?,
                Source::Absent(_) => {}
            }
        }
        let Composition { rows, preset_patches } = composition;
        let (settings, warnings) = (env.home.settings(), warnings.recorded());
        Ok(Self { profile, layers, rows, preset_patches, settings, draft_settings: None, warnings })
    }

    /// The files that the configuration depends on, including optional ones that do not exist.
    pub(crate) fn sources(&self) -> Vec<PathBuf> {
        let paths = self.layers.iter().filter_map(|layer| match &layer.source {
            Source::Absent(path) => Some(path.clone()),
            _ => layer.file()?.path.clone(),
        });
        [self.profile.manifest()].into_iter().chain(paths).chain(self.settings.clone()).collect()
    }
}

/// The role of the layer that was read from `file`. Any other file with rows belongs to a preset.
pub(super) fn role_of(layers: &[Layer], file: &Arc<SourceFile>) -> &'static str {
    let layer = layers.iter().find(|layer| layer.file().is_some_and(|own| Arc::ptr_eq(own, file)));
    layer.map_or("preset", |layer| layer.role)
}

pub(crate) fn compose(env: &Environment, profile: Profile, patches: &[PathBuf]) -> Result<Composed, Problem> {
    let layers = layers(&env.home, &profile, patches)?;
    Composed::new(env, profile, layers)
}
