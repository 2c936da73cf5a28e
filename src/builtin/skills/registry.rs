//! The providers in reach of a scope, and which of their skills win.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::agent::{Registration, Scope};
use crate::config::Problem;

/// A skill of this rank yields to any other of its name, in whichever scope.
pub(super) const FALLBACK_RANK: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Skill {
    pub name: String,
    pub description: String,
    pub model_invocable: bool,
    pub user_invocable: bool,
    /// The kind of place that it comes from, such as `project-dsh`.
    pub source: String,
    /// Within one scope, the lowest wins a name.
    pub rank: u32,
    pub path: Option<PathBuf>,
    pub resources: Option<Resources>,
    /// What a plugin said of it that only plugins read.
    pub details: serde_json::Map<String, serde_json::Value>,
}

/// Where the relative paths in a skill start.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Resources {
    Directory { path: PathBuf },
    Url { url: String },
    Opaque { description: String },
}

#[derive(Clone)]
pub(crate) struct Loaded {
    pub skill: Skill,
    pub body: String,
}

#[async_trait]
pub(crate) trait SkillProvider: Send + Sync {
    fn name(&self) -> &str;

    /// Changes when what it listed should be listed again.
    fn revision(&self) -> u64 {
        0
    }

    /// Each skill for a working directory, or why it cannot load.
    async fn list(&self, cwd: &Path) -> Vec<Result<Skill, Problem>>;

    /// The present state of a skill that [`list`](Self::list) gave.
    async fn load(&self, skill: &Skill, cwd: &Path) -> Result<Loaded, Problem>;
}

/// A skill in memory is its own provider.
#[async_trait]
impl SkillProvider for Loaded {
    fn name(&self) -> &str {
        "runtime"
    }

    async fn list(&self, _: &Path) -> Vec<Result<Skill, Problem>> {
        vec![Ok(self.skill.clone())]
    }

    async fn load(&self, _: &Skill, _: &Path) -> Result<Loaded, Problem> {
        Ok(self.clone())
    }
}

#[derive(Clone)]
struct Registered {
    id: u64,
    provider: Arc<dyn SkillProvider>,
}

impl Scope {
    pub(crate) fn add_skill(&self, skill: Loaded) -> Registration {
        self.add_skill_provider(Arc::new(skill))
    }

    pub(crate) fn add_skill_provider(&self, provider: Arc<dyn SkillProvider>) -> Registration {
        static ADDED: AtomicU64 = AtomicU64::new(0);
        self.add(Registered { id: ADDED.fetch_add(1, Ordering::Relaxed), provider })
    }
}

/// Equal for scopes that have the same providers, at the same revisions.
pub(crate) fn provider_ids(scope: &Scope) -> Vec<u64> {
    scope.all().into_iter().flat_map(|Registered { id, provider }| [id, provider.revision()]).collect()
}

pub(crate) struct Offer {
    pub skill: Skill,
    pub provider: Arc<dyn SkillProvider>,
}

#[derive(Default)]
pub(crate) struct Survey {
    /// The winner of each name.
    pub skills: BTreeMap<String, Offer>,
    pub shadowed: Vec<Offer>,
    pub problems: Vec<Problem>,
}

impl Survey {
    /// Reads the skill afresh. `None` means that there is none of that name.
    pub(crate) async fn load(&self, cwd: &Path, name: &str) -> Result<Option<Loaded>, Problem> {
        let Some(Offer { skill, provider }) = self.skills.get(name) else { return Ok(None) };
        Ok(Some(provider.load(skill, cwd).await?).filter(|loaded| loaded.skill.name == name))
    }
}

pub(crate) async fn survey(scope: &Scope, cwd: &Path) -> Survey {
    let (mut survey, mut offers) = (Survey::default(), Vec::new());
    for (distance, layer) in scope.layers::<Registered>().into_iter().enumerate() {
        for Registered { provider, .. } in layer {
            for found in provider.list(cwd).await {
                match found {
                    Ok(skill) => offers.push((distance, Offer { skill, provider: provider.clone() })),
                    Err(problem) => survey.problems.push(problem),
                }
            }
        }
    }
    offers
        .sort_by_key(|(distance, Offer { skill, .. })| (skill.rank == FALLBACK_RANK, *distance, skill.rank));
    for (_, offer) in offers {
        match survey.skills.get(&offer.skill.name).map(|winner| &winner.skill) {
            None => drop(survey.skills.insert(offer.skill.name.clone(), offer)),
            // Two rows can reach the same skill.
            Some(winner) if winner.path == offer.skill.path && winner.source == offer.skill.source => {}
            Some(_) => survey.shadowed.push(offer),
        }
    }
    survey
}
