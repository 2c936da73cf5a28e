//! The layers of configuration, from the built-in rows to the command line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bundles::{self, UnusedBundle};
use crate::base::{Environment, Home, Problem, SourceFile};
use crate::config::{AppliesTo, Bundle, BundleSwitch, Composition, PATCH_FILE, PresetPatch, Profile, Row};
use crate::plugin::ProfileRows;

const BUNDLE: &str = "bundle";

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
    Unused(UnusedBundle),
    /// A bundle that a user's patch leaves out.
    Disabled(String),
}

impl Source {
    pub(super) fn file(&self) -> Option<&Arc<SourceFile>> {
        match self {
            Self::Rows(file, _) | Self::Patch(file) => Some(file),
            Self::Absent(_) | Self::Unused(_) | Self::Disabled(_) => None,
        }
    }
}

impl Layer {
    pub(crate) fn file(&self) -> Option<&Arc<SourceFile>> {
        self.source.file()
    }

    pub(crate) fn unused_bundle(&self) -> Option<&UnusedBundle> {
        if let Source::Unused(bundle) = &self.source { Some(bundle) } else { None }
    }
}

/// Every layer in the order that it applies.
pub(crate) fn layers(home: &Home, profile: &Profile, patches: &[PathBuf]) -> Result<Vec<Layer>, Problem> {
    let mut layers = Vec::new();
    for (role, dir) in [("profile", &*profile.dir), ("home", home.root()), ("qdsh", &home.state())] {
        let path = dir.join(PATCH_FILE);
        let source = SourceFile::read_if_present(&path)?.map_or(Source::Absent(path), Source::Patch);
        layers.push(Layer { role, source });
    }
    for path in patches {
        layers.push(Layer { role: "--patch", source: Source::Patch(read_named_patch(path)?) });
    }
    let mut switches = Vec::new();
    for patch in layers.iter().filter_map(Layer::file) {
        switches.extend(BundleSwitch::read_all(patch)?);
    }
    let is_disabled = |name: &str| {
        switches.iter().rfind(|switch| switch.bundle == name).is_some_and(|switch| switch.disabled)
    };
    let mut sources = Vec::new();
    for bundle in &profile.bundles {
        match bundle {
            Bundle::Package { name, .. } if is_disabled(name) => sources.push(Source::Disabled(name.clone())),
            _ => sources.extend(bundles::read_for_start(profile, bundle)?),
        }
    }
    Ok(sources.into_iter().map(|source| Layer { role: BUNDLE, source }).chain(layers).collect())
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

/// The layers of all the profile's bundles, as they are written.
pub(crate) fn bundle_layers(profile: &Profile) -> Result<Vec<Layer>, Problem> {
    let mut layers = Vec::new();
    for bundle in &profile.bundles {
        layers
            .extend(bundles::read(profile, bundle)?.into_iter().map(|source| Layer { role: BUNDLE, source }));
    }
    Ok(layers)
}

/// The rows that result from applying a profile's layers, and where they came from.
#[derive(Clone, Debug)]
pub(crate) struct Composed {
    pub profile: Profile,
    pub layers: Vec<Layer>,
    pub rows: Arc<[Row]>,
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
                Source::Patch(file) if layer.role == BUNDLE => composition.patch(file, &warnings)?,
                Source::Patch(file) => composition.user_patch(file, &warnings)?,
                Source::Unused(bundle) if bundle.stops_start => return Err(bundle.problem.clone()),
                Source::Unused(bundle) => warnings.warn(&bundle.problem),
                Source::Absent(_) | Source::Disabled(_) => {}
            }
        }
        let Composition { rows, preset_patches } = composition;
        let (rows, settings, warnings) = (rows.into(), env.home.settings(), warnings.recorded());
        Ok(Self { profile, layers, rows, preset_patches, settings, draft_settings: None, warnings })
    }

    pub(super) fn profile_rows(&self) -> ProfileRows {
        ProfileRows { rows: self.rows.clone(), base: self.profile.dir.clone() }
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
