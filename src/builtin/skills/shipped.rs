//! The skills inside the binary.

use std::path::Path;

use async_trait::async_trait;
use include_dir::{Dir, include_dir};

use super::parse::parse;
use super::registry::{FALLBACK_RANK, Loaded, Skill, SkillProvider};
use crate::config::Problem;

static SKILLS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/skills");

pub(super) struct Shipped;

fn read(name: &Path) -> Result<Loaded, Problem> {
    let path = name.join("SKILL.md");
    let text = SKILLS.get_file(&path).and_then(|file| file.contents_utf8()).unwrap_or_default();
    let mut loaded = parse(&path, text, "shipped", FALLBACK_RANK)?;
    loaded.skill.path = None;
    Ok(loaded)
}

#[async_trait]
impl SkillProvider for Shipped {
    fn name(&self) -> &str {
        "qdsh"
    }

    async fn list(&self, _: &Path) -> Vec<Result<Skill, Problem>> {
        SKILLS.dirs().map(|folder| Ok(read(folder.path())?.skill)).collect()
    }

    async fn load(&self, skill: &Skill, _: &Path) -> Result<Loaded, Problem> {
        read(Path::new(&skill.name))
    }
}
