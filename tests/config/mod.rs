//! Configuration: profiles, patches, settings, `!!js` expressions and API keys.

mod credentials;
mod expressions;
mod layers;
mod patches;
mod settings;
