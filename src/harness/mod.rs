//! Applies the layers of configuration and mounts the resulting rows into a running [`Harness`].

mod advice;
mod audit;
mod dump;
mod explain;
mod expression;
mod expression_trace;
mod generations;
mod include;
mod inert;
mod inputs;
mod layers;
mod mount;
mod mounted_presets;
mod preset_rows;
pub(crate) mod presets;
mod running;
mod schema;

pub(crate) use audit::audit;
pub(crate) use expression::evaluate;
pub(crate) use generations::Generations;
pub(crate) use inert::inert_reason;
pub(crate) use layers::{Composed, bundle_layers, compose, layers};
pub(crate) use running::{Choices, Harness, model_choices, route};
