//! The provider that runs language servers as processes, and speaks to them over stdio.

mod activity;
mod config;
mod connection;
mod document;
mod frame;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod pool;
mod process;
mod protocol;
mod provider;
mod row;
mod server;
mod snapshot;

pub(crate) use row::StdioServers;
