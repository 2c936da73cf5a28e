//! The data behind a built-in tool's text. Few calls have a plugin that reads it, so it is built on demand.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Call, Output};

#[derive(Clone)]
pub(crate) struct Structure(Arc<dyn Fn() -> Value + Send + Sync>);

impl Structure {
    pub(crate) fn build(&self) -> Value {
        (self.0)()
    }
}

impl fmt::Debug for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Structure")
    }
}

impl Output {
    pub(crate) fn with_structure(self, build: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        Self { structure: Some(Structure(Arc::new(build))), ..self }
    }

    /// For a tool with a typed value. A program is sure to read it, so its call has it built at once.
    pub(crate) fn with_value(self, call: &Call, build: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        if call.is_from_program() {
            Self { value: Some(build()), ..self }
        } else {
            self.with_structure(build)
        }
    }
}
