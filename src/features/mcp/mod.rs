//! Model Context Protocol servers: their tools, instructions and resources.
//!
//! A row names one server. A front end can also [`connect`] one to a single agent's scope.

mod client;
mod link;
mod names;
mod options;
mod resources;
mod result;
mod row;
mod server;
mod supervisor;
mod tool;

pub(crate) use options::{Endpoint, Options};
pub(super) use resources::McpResources;
pub(super) use row::McpClient;
pub(crate) use supervisor::{connect, is_slow_to_start};
