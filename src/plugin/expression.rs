//! Evaluates `!!js` expressions.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Port;
use super::port::Export;
use crate::llm::Failure;

const EVALUATE: Export = Export("host/expression.js", "evaluateToJson");

/// The URL of a folder, with its closing slash.
pub(super) fn base_url(folder: &Path) -> String {
    url::Url::from_directory_path(folder).map(String::from).unwrap_or_default()
}

impl Port {
    /// Gives `None` for `undefined`.
    pub(crate) async fn evaluate(&self, source: &str, base: &Path) -> Result<Option<Value>, Failure> {
        #[derive(Deserialize)]
        struct Evaluated {
            values: Vec<Value>,
        }
        let mut evaluated: Evaluated =
            self.call(EVALUATE, &json!({ "source": source, "baseUrl": base_url(base) })).await?;
        Ok(evaluated.values.pop())
    }
}
