//! Runs the `qdsh` binary against a fake model server. `support` has the helpers; each other module tests one area.

mod agent;
mod cli;
mod clients;
mod config;
mod docs;
mod faults;
mod plugins;
mod presets;
mod programs;
mod providers;
mod sessions;
mod support;
mod systems;
mod tools;
mod web_ui;
mod workflow;
