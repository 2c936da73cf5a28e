//! Skill providers, and which skill takes precedence when several have the same name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::agent::{Registration, Scope};
use crate::base::Problem;

/// The lowest priority: any other skill of the same name overrides it, from any scope.
pub(crate) const FALLBACK_RANK: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Skill {
    pub name: String,
    pub description: String,
    pub model_invocable: bool,
    pub user_invocable: bool,
    /// The kind of place that it comes from, such as `project-dsh`.
    pub source: String,
    /// Among skills of the same name in one scope, the lowest rank takes precedence.
    pub rank: u32,
    pub path: Option<PathBuf>,
    pub resources: Option<Resources>,
    /// Extra fields from a plugin, passed through for other plugins to read.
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
pub(crate) struct LoadedSkill {
    pub skill: Skill,
    pub body: String,
}

#[async_trait]
pub(crate) trait SkillProvider: Send + Sync {
    fn name(&self) -> &str;

    /// Changes whenever a cached result of `list` becomes stale.
    fn revision(&self) -> u64 {
        0
    }

    /// Each skill for a working directory, or why it cannot load.
    async fn list(&self, cwd: &Path) -> Vec<Result<Skill, Problem>>;

    /// Loads the current content of a skill that [`list`](Self::list) returned.
    async fn load(&self, skill: &Skill, cwd: &Path) -> Result<LoadedSkill, Problem>;
}

/// A skill in memory is its own provider.
#[async_trait]
impl SkillProvider for LoadedSkill {
    fn name(&self) -> &str {
        "runtime"
    }

    async fn list(&self, _: &Path) -> Vec<Result<Skill, Problem>> {
        vec![Ok(self.skill.clone())]
    }

    async fn load(&self, _: &Skill, _: &Path) -> Result<LoadedSkill, Problem> {
        Ok(self.clone())
    }
}

#[derive(Clone)]
struct Registered {
    id: u64,
    provider: Arc<dyn SkillProvider>,
}

impl Scope {
    pub(crate) fn add_skill(&self, skill: LoadedSkill) -> Registration {
        self.add_skill_provider(Arc::new(skill))
    }

    pub(crate) fn add_skill_provider(&self, provider: Arc<dyn SkillProvider>) -> Registration {
        static ADDED: AtomicU64 = AtomicU64::new(0);
        self.add(Registered { id: ADDED.fetch_add(1, Ordering::Relaxed), provider })
    }
}

/// A cache key: equal for scopes that have the same providers at the same revisions.
pub(crate) fn provider_ids(scope: &Scope) -> Vec<u64> {
    scope.all().into_iter().flat_map(|Registered { id, provider }| [id, provider.revision()]).collect()
}

pub(crate) struct ProvidedSkill {
    pub skill: Skill,
    pub provider: Arc<dyn SkillProvider>,
}

#[derive(Default)]
pub(crate) struct SkillIndex {
    /// The skill that takes precedence for each name.
    pub skills: BTreeMap<String, ProvidedSkill>,
    pub shadowed: Vec<ProvidedSkill>,
    pub problems: Vec<Problem>,
}

impl SkillIndex {
    /// Reads the skill afresh. `None` means that there is none of that name.
    pub(crate) async fn load(&self, cwd: &Path, name: &str) -> Result<Option<LoadedSkill>, Problem> {
        let Some(ProvidedSkill { skill, provider }) = self.skills.get(name) else { return Ok(None) };
        Ok(Some(provider.load(skill, cwd).await?).filter(|loaded| loaded.skill.name == name))
    }
}

pub(crate) async fn survey(scope: &Scope, cwd: &Path) -> SkillIndex {
    let (mut survey, mut offers) = (SkillIndex::default(), Vec::new());
    for (distance, layer) in scope.layers::<Registered>().into_iter().enumerate() {
        for Registered { provider, .. } in layer {
            for found in provider.list(cwd).await {
                match found {
                    Ok(skill) => offers.push((distance, ProvidedSkill { skill, provider: provider.clone() })),
                    Err(problem) => survey.problems.push(problem),
                }
            }
        }
    }
    offers.sort_by_key(|(distance, ProvidedSkill { skill, .. })| {
        (skill.rank == FALLBACK_RANK, *distance, skill.rank)
    });
    for (_, offer) in offers {
        match survey.skills.get(&offer.skill.name).map(|winner| &winner.skill) {
            None => drop(survey.skills.insert(offer.skill.name.clone(), offer)),
            // Two rows found the same skill, which does not count as shadowing.
            Some(winner) if winner.path == offer.skill.path && winner.source == offer.skill.source => {}
            Some(_) => survey.shadowed.push(offer),
        }
    }
    survey
}
