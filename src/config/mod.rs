//! Configuration as it is written: YAML with positions, rows, patches, settings and stored keys.

mod aliases;
mod bundle_switch;
mod credential_records;
mod credentials;
mod emit;
mod foreign;
mod front_matter;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod mask;
mod node;
mod patch;
mod preset_patch;
mod profile;
#[cfg(test)]
mod properties;
mod replace;
mod row;
mod settings;
mod settings_file;
mod settings_lines;
mod write_lock;
mod yaml;

pub(crate) use aliases::{current_id, current_name, current_preset};
pub(crate) use bundle_switch::BundleSwitch;
pub(crate) use credential_records::{read_records, write_record};
pub(crate) use credentials::credential_store;
pub(crate) use emit::entry as yaml_entry;
pub(crate) use front_matter::FrontMatter;
pub(crate) use mask::Mask;
pub(crate) use node::{Entry, Kind, Node};
pub(crate) use patch::Composition;
pub(crate) use preset_patch::PresetPatch;
pub(crate) use profile::{Bundle, Frontend, PATCH_FILE, Profile};
pub(crate) use replace::replace_file;
pub(crate) use row::{AppliesTo, Row};
pub(crate) use settings::{LiveEdit, Settings};
pub(crate) use settings_file::{Draft, Edit, SettingsFile};
