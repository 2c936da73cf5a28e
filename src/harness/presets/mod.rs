//! Finds presets, and reads their definitions.

mod catalog;
mod definition;
pub(crate) mod files;

pub(super) use catalog::StandardRows;
pub(crate) use catalog::{Catalog, check_user_id, is_path};
pub(crate) use definition::Definition;

pub(super) const DECLARING_ROW: &str = "@deepseek-ai/dsh-agent-preset";
