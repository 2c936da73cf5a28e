//! The layers of configuration, from the built-in rows to the command line.

use std::path::PathBuf;

use crate::config::{Composition, Environment, Problem, Serves, SourceFile};

const BASE: &str = include_str!("../../bundles/base.yml");
const STANDARD: &str = include_str!("../../presets/standard/agent.cordis.yml");

pub(crate) fn compose(env: &Environment, patches: &[PathBuf]) -> Result<Composition, Problem> {
    let mut composition = Composition::default();
    composition.extend(&SourceFile::embedded("<built-in>/base.yml", BASE), Serves::EveryAgent)?;
    composition
        .extend(&SourceFile::embedded("<built-in>/standard/agent.cordis.yml", STANDARD), Serves::Standard)?;
    for path in patches {
        composition.patch(&SourceFile::read(path)?, &env.warnings)?;
    }
    Ok(composition)
}
