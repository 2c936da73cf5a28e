//! Configuration as it is written: YAML with positions, rows, patches and the environment of the process.

mod aliases;
mod credentials;
mod dotenv;
mod emit;
mod environment;
mod foreign;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod home;
mod json;
pub(crate) mod json_path;
mod mask;
mod node;
mod patch;
mod preset_patch;
mod problem;
mod profile;
#[cfg(test)]
mod properties;
mod row;
mod settings;
mod settings_file;
mod source;
mod warnings;
mod yaml;
pub(crate) mod zone;

pub(crate) use aliases::{current_id, current_name, current_preset};
pub(crate) use emit::entry as yaml_entry;
pub(crate) use environment::Environment;
pub(crate) use home::Home;
pub(crate) use json::parse_json;
pub(crate) use mask::Mask;
pub(crate) use node::{Entry, Kind, Node};
pub(crate) use patch::Composition;
pub(crate) use preset_patch::PresetPatch;
pub(crate) use problem::{Problem, Problems, suggest};
pub(crate) use profile::{Bundle, Frontend, PATCH_FILE, Profile};
pub(crate) use row::{AppliesTo, Row};
pub(crate) use settings::Settings;
pub(crate) use settings_file::{Edit, SettingsFile};
pub(crate) use source::{Position, SourceFile, decode, read_text};
pub(crate) use warnings::Warnings;
