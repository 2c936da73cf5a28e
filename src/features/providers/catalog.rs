//! The built-in providers, which need only an API key. They accept any model name, so no model list can go stale.

use crate::llm::Quirks;

pub(super) struct Entry {
    pub name: &'static str,
    pub base_url: &'static str,
    pub key: &'static str,
    pub quirks: Quirks,
    /// The default for a model with no configured `contextWindow`.
    pub context_window: u64,
    pub takes_images: bool,
}

pub(super) const BUILT_IN: &[Entry] = &[
    Entry {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        key: "OPENAI_API_KEY",
        quirks: Quirks::OPENAI,
        context_window: 262_144,
        takes_images: true,
    },
    Entry {
        name: "anthropic",
        base_url: "https://api.anthropic.com",
        key: "ANTHROPIC_API_KEY",
        quirks: Quirks::ANTHROPIC,
        context_window: 200_000,
        takes_images: true,
    },
    Entry {
        name: "openrouter",
        base_url: "https://openrouter.ai/api/v1",
        key: "OPENROUTER_API_KEY",
        quirks: Quirks::OPENROUTER,
        context_window: 262_144,
        takes_images: false,
    },
];
