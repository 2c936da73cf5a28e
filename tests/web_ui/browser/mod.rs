//! The page of `qdsh web` in Chromium. Each test sets the model up, and a scene in `fixtures/browser/` plays the user.

mod asks;
mod composer;
mod live_runs;
mod plugins;
mod runs;
mod sessions;
mod settings;

use crate::support::{Reply, bash};

/// A command that needs the user's approval.
fn escalated(command: &str) -> Reply {
    bash(command).with("sandbox_permissions", "danger-full-access").with("justification", "Needs home")
}
