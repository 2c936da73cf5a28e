//! The presets that an agent can be started with.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Preset, Service};
use crate::base::{Problem, Problems};

/// A preset as a menu shows it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    /// Its folder, the config row that declares it, or `built in`.
    pub origin: String,
    pub is_default: bool,
    /// Why it cannot be mounted, if that can be detected without running it.
    pub broken: Option<Problem>,
}

#[async_trait]
pub(crate) trait Presets: Send + Sync {
    fn list(&self) -> Vec<Listing>;

    /// Mounts the preset on first use, and shares it after that.
    /// `id` cannot be a path, since a model may have chosen it and mounting a preset runs code.
    async fn mount(&self, id: &str) -> Result<Arc<Preset>, Problems>;
}

impl Service for dyn Presets {
    const NAME: &'static str = "agentPresets";
}
