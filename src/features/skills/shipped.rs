//! The skills inside the binary.

use include_dir::{Dir, include_dir};

use super::parse::parse;
use crate::agent::Scope;
use crate::services::skills::FALLBACK_RANK;

static SKILLS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/skills");

pub(super) fn add_to(scope: &Scope) -> anyhow::Result<()> {
    for file in SKILLS.dirs().flat_map(Dir::files) {
        let mut loaded = parse(file.path(), str::from_utf8(file.contents())?, "shipped", FALLBACK_RANK)?;
        (loaded.skill.path, loaded.skill.resources) = (None, None);
        scope.add_skill(loaded);
    }
    Ok(())
}
