//! The `settings` service.

use std::sync::Arc;

use serde_json::json;

use super::{Bridge, Methods};
use crate::base::Failure;
use crate::config::Settings;

fn settings(bridge: &Bridge) -> Result<Arc<Settings>, Failure> {
    Ok(bridge.host()?.scope.nearest().unwrap_or_default())
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("settings.native", |bridge, ()| Ok(json!(settings(bridge)?.native())));
    methods.now("settings.claim", |bridge, namespace: String| {
        Ok(settings(bridge)?
            .claim(&namespace)
            .map(|(user, at)| json!({ "user": user, "at": at.to_string() })))
    });
}
