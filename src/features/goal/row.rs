//! The row that mounts the `goals` service.

use std::sync::Arc;

use crate::agent::Service;
use crate::features::{Feature, Mount};
use crate::services::goals::Goals;

impl Feature for Goals {
    const NAME: &'static str = "@deepseek-ai/dsh-goal";
    const PROVIDES: &'static [&'static str] = &[<Self as Service>::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.provide(Arc::new(self));
        Ok(())
    }
}
