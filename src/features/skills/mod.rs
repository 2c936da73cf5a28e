//! Skills: instructions that a model loads when it needs them. Providers in a scope supply them.

mod catalogue;
mod filesystem;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod parse;
mod shipped;

pub(super) use catalogue::SkillTool;
pub(super) use filesystem::SkillFilesystem;
