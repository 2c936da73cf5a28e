//! Mounts settings that are not written yet, to see what they would do.

use super::{Composed, Harness};
use crate::base::{Problems, Warnings};
use crate::config::Draft;

impl Harness {
    /// The harness that would follow this one if `draft` were written. The caller shuts it down.
    pub(crate) async fn try_settings(&self, composed: Composed, draft: &Draft) -> Result<Self, Problems> {
        // The warnings would be about a file that may never be written.
        let env = self.host.env.with_warnings(Warnings::new(|_| {}));
        let composed = Composed { draft_settings: Some(draft.source.clone()), ..composed };
        Self::mount_after(Some(self), env, &composed, None).await
    }
}
