//! Each preset is mounted when an agent first needs it, and shared from then on.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::inputs::InputFiles;
use super::mount::mount_all;
use super::presets::{Catalog, Definition, is_path};
use crate::agent::{Host, Listing, Preset, Presets};
use crate::base::Problems;
use crate::features::{Mount, mcp};

type Mounted = Result<Arc<Preset>, Problems>;

pub(super) struct MountedPresets {
    host: Arc<Host>,
    /// Failures are kept too, or each of a run's children would start the same plugins again.
    mounted: Mutex<BTreeMap<String, Arc<OnceCell<Mounted>>>>,
}

impl MountedPresets {
    pub(super) fn new(host: &Arc<Host>) -> Arc<Self> {
        Arc::new(Self { host: host.clone(), mounted: Mutex::default() })
    }

    /// The preset that a user names by id or folder, or else the default.
    pub(super) async fn choose(&self, choice: Option<&str>) -> Mounted {
        let catalog = Catalog::of(&self.host);
        let definition = match choice {
            Some(choice) => catalog.choose(choice, &self.host.env.cwd)?,
            None => catalog.find_default()?,
        };
        self.shared(&definition).await
    }

    /// Mounts the presets that `earlier` mounted successfully and that still exist, to check that no edit broke one.
    pub(super) async fn mount_presets_of(&self, earlier: &Self) -> Result<(), Problems> {
        let catalog = Catalog::of(&self.host);
        // Choosing another default is one way to mend a broken one.
        let old_default = Catalog::of(&earlier.host).default_id().to_owned();
        let replaced = Some(old_default).filter(|id| id != catalog.default_id());
        // Every new session waits for this, so a preset with a slow server is left until it is needed.
        let is_checked = |preset: &Arc<Preset>| {
            Some(&preset.id) != replaced.as_ref() && !mcp::is_slow_to_start(&preset.scope)
        };
        for preset in earlier.outcomes().into_iter().flatten().filter(is_checked) {
            if let Ok(definition) = catalog.choose(&preset.id, &self.host.env.cwd) {
                self.shared(&definition).await?;
            }
        }
        Ok(())
    }

    pub(super) fn outcomes(&self) -> Vec<Mounted> {
        self.mounted.lock().values().filter_map(|cell| cell.get().cloned()).collect()
    }

    async fn shared(&self, definition: &Definition) -> Mounted {
        let cell = self.mounted.lock().entry(definition.listing.id.clone()).or_default().clone();
        cell.get_or_init(|| self.start(definition)).await.clone()
    }

    async fn start(&self, definition: &Definition) -> Mounted {
        InputFiles::of(&self.host).note_preset(definition);
        let rows = definition.rows()?;
        let preset = Preset::new(&definition.listing.id, &self.host);
        let at = Mount { scope: &preset.scope, host: &self.host, in_preset: true };
        mount_all(&rows.iter().collect::<Vec<_>>(), &at, &definition.base, Some(&preset.id)).await?;
        Ok(preset)
    }
}

#[async_trait]
impl Presets for MountedPresets {
    fn list(&self) -> Vec<Listing> {
        Catalog::of(&self.host).list()
    }

    async fn mount(&self, id: &str) -> Mounted {
        // A workflow run calls this for every child, so skip the disk scan when the preset is cached.
        let known = self.mounted.lock().get(id).filter(|_| !is_path(id)).and_then(|cell| cell.get().cloned());
        match known {
            Some(mounted) => mounted,
            None => self.shared(&Catalog::of(&self.host).find(id)?).await,
        }
    }
}
