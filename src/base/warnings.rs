//! The destination for warnings.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;

/// Prints each distinct warning once, however many agents trigger it.
#[derive(Clone)]
pub(crate) struct Warnings {
    said: Arc<Mutex<HashSet<String>>>,
    say: Arc<dyn Fn(&str) + Send + Sync>,
    recorded: Option<Arc<Mutex<IndexSet<String>>>>,
}

impl Warnings {
    pub(crate) fn new(say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { said: Arc::default(), say: Arc::new(say), recorded: None }
    }

    /// The same destination, with a new record of the warnings given through it, printed before or not.
    pub(crate) fn recording(&self) -> Self {
        Self { recorded: Some(Arc::default()), ..self.clone() }
    }

    pub(crate) fn recorded(&self) -> Vec<String> {
        self.recorded.iter().flat_map(|recorded| recorded.lock().clone()).collect()
    }

    /// Passes on what a plugin prints, repeats included.
    pub(crate) fn print(&self, text: &str) {
        (self.say)(text.strip_suffix('\n').unwrap_or(text));
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        if let Some(recorded) = &self.recorded {
            recorded.lock().insert(warning.to_string());
        }
        let text = format!("warning: {warning}");
        if self.said.lock().insert(text.clone()) {
            (self.say)(&text);
        }
    }
}
