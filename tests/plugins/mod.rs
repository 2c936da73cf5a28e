//! JavaScript plugins: installing and loading them, their hooks, and the services that they use.

mod agent_services;
mod bundles;
mod compatibility;
mod doctor;
mod dsh_modules;
mod fs_and_shell;
mod hooks;
mod inbox;
mod install;
mod kernel;
mod loader;
mod models_and_agents;
mod network;
pub(crate) mod node;
mod own_flags;
mod registries;
mod scripts;
mod session_plugins;
mod starting;
mod terminals;
mod typescript;
mod unsupported;
mod web;
