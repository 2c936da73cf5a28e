//! The page of `qdsh web` in Chromium. Each test sets the model up, and a scene in `fixtures/browser/` plays the user.

mod live_runs;
mod runs;
mod sessions;
mod settings;
