//! Applies the layers of configuration and mounts the resulting rows into a running [`Harness`].

mod advice;
mod audit;
mod bundles;
mod defaults;
mod diagnosis;
mod dump;
mod explain;
mod expression;
mod expression_trace;
mod front_end;
mod generations;
mod include;
mod inert;
mod inputs;
mod layers;
mod mount;
mod mounted_presets;
mod mounted_rows;
mod preset_check;
mod preset_rows;
pub(crate) mod presets;
mod row_report;
mod running;
mod schema;
mod settle;
mod trial;

pub(crate) use audit::audit;
pub(crate) use defaults::Defaults;
pub(crate) use diagnosis::{Diagnosis, diagnose};
pub(crate) use generations::Generations;
pub(crate) use inert::inert_reason;
pub(crate) use layers::{Composed, bundle_layers, compose, layers};
pub(crate) use mounted_rows::config_in_force;
pub(crate) use preset_check::CheckedPreset;
pub(crate) use running::{Choices, Harness, model_choices, route};
