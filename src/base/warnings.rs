//! The destination for warnings.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use parking_lot::Mutex;

/// Prints each distinct warning once, however many agents trigger it.
#[derive(Clone)]
pub(crate) struct Warnings {
    said: Arc<Mutex<HashSet<String>>>,
    say: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Warnings {
    pub(crate) fn new(say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { said: Arc::default(), say: Arc::new(say) }
    }

    /// Passes on what a plugin prints, repeats included.
    pub(crate) fn print(&self, text: &str) {
        (self.say)(text.strip_suffix('\n').unwrap_or(text));
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        let text = format!("warning: {warning}");
        if self.said.lock().insert(text.clone()) {
            (self.say)(&text);
        }
    }
}
