//! The quirks that follow a family of models, whichever endpoint serves it.

use super::wire::converse;
use super::{Caching, Dialect, Quirks, Retention, SchemaRules, Thinking};

impl Quirks {
    /// These quirks, adjusted for what the name of a model says about it.
    pub(super) fn for_model(mut self, model: &str) -> Self {
        let model = model.to_ascii_lowercase();
        if self.dialect == Dialect::Converse {
            return converse::quirks_for(self, &model);
        }
        let is_chat = self.dialect == Dialect::ChatCompletions;
        let gpt = gpt_version(&model);
        self.is_claude = model.contains("claude");
        self.short_call_ids |= is_chat && (model.contains("stral") || model.contains("mixtral"));
        if is_chat && model.contains("gemini") {
            self.schemas = SchemaRules::Gemini;
            // OpenRouter carries signatures in `reasoning_details` instead.
            self.signs_calls |= self.thinking != Thinking::Nested;
        }
        match self.caching {
            Caching::ByFamily if self.is_claude => self.caching = Caching::Markers,
            Caching::ByFamily if model.starts_with("qwen/") => {
                self.caching = Caching::Markers;
                // Alibaba keeps an entry for five minutes only.
                if self.retention == Retention::Long {
                    self.retention = Retention::Short;
                }
            }
            Caching::ByFamily if gpt.is_some() => self.caching = Caching::Key,
            Caching::Breakpoints if gpt < Some((5, 6)) => self.caching = Caching::Key,
            _ => {}
        }
        if let Some(version) = gpt {
            // A model that does not reason refuses the request for its reasoning.
            self.asks_reasoning &= version >= (5, 0) && !model.contains("-chat");
            // From 6.2, instructions are read after the input, so a growing history would never be cached.
            self.instructions &= version < (6, 2);
        }
        self
    }
}

/// `(5, 6)` for `gpt-5.6-sol`, and `(4, 0)` for `gpt-4o`.
fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let (_, rest) = model.split_once("gpt-")?;
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}
