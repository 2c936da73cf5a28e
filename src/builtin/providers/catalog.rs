//! The providers that need only a key. They take any model name, so no list goes stale.

use crate::llm::Quirks;

pub(super) struct Entry {
    pub name: &'static str,
    pub base_url: &'static str,
    pub key: &'static str,
    pub quirks: Quirks,
    /// What is assumed of a model that the user has not sized.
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
