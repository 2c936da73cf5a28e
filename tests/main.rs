//! Drives the `qdsh` binary against a fake model server. `support` is the kit; the rest are areas.

mod bash;
mod contracts;
mod credentials;
mod doctor;
mod endpoints;
mod examples;
mod expressions;
mod files;
mod install;
mod instructions;
mod layers;
mod node;
mod patches;
mod plugins;
mod presets;
mod provider;
mod runs;
mod sandbox;
mod search;
mod settings;
mod shipped;
mod skills;
mod support;
mod todo;
mod turn;
mod workflow;
