//! The row that mounts the `web` service.

use std::sync::Arc;

use crate::features::{Feature, Mount};
use crate::services::web::Web;

impl Feature for Web {
    const NAME: &'static str = "@deepseek-ai/dsh-web";
    const PROVIDES: &'static [&'static str] = &["web"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let var = |name| at.host.env.var(name).map(str::to_owned);
        at.scope.provide(Arc::new(Self {
            search_provider: self.search_provider.or_else(|| var("DSH_WEB_SEARCH_PROVIDER")),
            fetch_provider: self.fetch_provider.or_else(|| var("DSH_WEB_FETCH_PROVIDER")),
        }));
        Ok(())
    }
}
