//! The `skills` service.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::methods::Request;
use super::{Bridge, Callback, Function, Held, Methods};
use crate::agent::{Scope, ScopeId};
use crate::base::{Code, Failure, Problem};
use crate::services::skills::{
    LoadedSkill, ProvidedSkill, Resources, Skill, SkillProvider, provider_ids, survey,
};

/// A skill in dsh's shape.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape {
    name: String,
    description: String,
    invocation: Invocation,
    source: String,
    rank: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_base: Option<Resources>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(flatten)]
    details: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    model_invocable: bool,
    user_invocable: bool,
}

impl From<Shape> for LoadedSkill {
    fn from(shape: Shape) -> Self {
        let Shape { name, description, invocation, source, rank, path, resource_base, content, details } =
            shape;
        let Invocation { model_invocable, user_invocable } = invocation;
        let resources = resource_base;
        let skill = Skill {
            name,
            description,
            model_invocable,
            user_invocable,
            source,
            rank,
            path,
            resources,
            details,
        };
        Self { skill, body: content.unwrap_or_default() }
    }
}

fn show(skill: Skill, provider: &dyn SkillProvider, content: Option<String>) -> Shape {
    let Skill {
        name,
        description,
        model_invocable,
        user_invocable,
        source,
        rank,
        path,
        resources,
        mut details,
    } = skill;
    details.entry("provider").or_insert_with(|| provider.name().into());
    let invocation = Invocation { model_invocable, user_invocable };
    Shape { name, description, invocation, source, rank, path, resource_base: resources, content, details }
}

struct PluginSkillProvider {
    name: String,
    list: Callback,
    get: Callback,
    revision: AtomicU64,
}

#[derive(Deserialize)]
struct Listing {
    candidates: Vec<Shape>,
    complete: bool,
}

impl PluginSkillProvider {
    fn invalidate(&self) {
        self.revision.fetch_add(1, Ordering::Relaxed);
    }

    fn problem(&self, cause: impl std::fmt::Display) -> Problem {
        Problem::new(format!("the skill provider `{}`: {cause}", self.name))
    }
}

#[async_trait]
impl SkillProvider for PluginSkillProvider {
    fn name(&self) -> &str {
        &self.name
    }

    fn revision(&self) -> u64 {
        self.revision.load(Ordering::Relaxed)
    }

    async fn list(&self, cwd: &Path) -> Vec<Result<Skill, Problem>> {
        let listing = self.list.call::<Listing>(None, &cwd.to_string_lossy()).await;
        if !listing.as_ref().is_ok_and(|listing| listing.complete) {
            self.invalidate();
        }
        match listing {
            Ok(listing) => {
                listing.candidates.into_iter().map(|shape| Ok(LoadedSkill::from(shape).skill)).collect()
            }
            Err(failure) => vec![Err(self.problem(failure))],
        }
    }

    async fn load(&self, skill: &Skill, cwd: &Path) -> Result<LoadedSkill, Problem> {
        let shape =
            self.get.call::<Option<Shape>>(None, &(cwd.to_string_lossy(), &skill.name, skill.rank)).await;
        let shape = shape.map_err(|failure| self.problem(failure))?;
        shape
            .map(LoadedSkill::from)
            .ok_or_else(|| self.problem(format_args!("it no longer has `{}`", skill.name)))
    }
}

#[derive(Deserialize)]
struct Lookup {
    scope: ScopeId,
    cwd: Option<PathBuf>,
}

impl Lookup {
    fn place(self, bridge: &Bridge) -> Result<(Scope, PathBuf), Failure> {
        let own = bridge.live_agent(self.scope).map(|agent| agent.cwd.clone());
        Ok((bridge.scope(self.scope)?, bridge.host()?.env.cwd.join(self.cwd.or(own).unwrap_or_default())))
    }
}

async fn snapshot(Request { bridge, .. }: Request, lookup: Lookup) -> Result<Value, Failure> {
    let (scope, cwd) = lookup.place(&bridge)?;
    let (before, found) = (provider_ids(&scope), survey(&scope, &cwd).await);
    let host = bridge.host()?;
    found.problems.iter().for_each(|problem| host.env.warnings.warn(problem));
    let skills =
        found.skills.into_values().map(|ProvidedSkill { skill, provider }| show(skill, &*provider, None));
    Ok(json!({ "skills": skills.collect::<Vec<_>>(), "complete": provider_ids(&scope) == before }))
}

async fn get(
    Request { bridge, .. }: Request,
    (lookup, name): (Lookup, String),
) -> Result<Option<Shape>, Failure> {
    let (scope, cwd) = lookup.place(&bridge)?;
    let found = survey(&scope, &cwd).await;
    let loaded = found.load(&cwd, &name).await;
    let loaded = loaded.map_err(|problem| Failure::new(Code::SkillUnavailable, problem.to_string()))?;
    Ok(loaded.map(|LoadedSkill { skill, body }| show(skill, &*found.skills[&name].provider, Some(body))))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("skills.snapshot", snapshot);
    methods.later("skills.get", get);
    methods.now("skills.register", |bridge, (scope, skill): (ScopeId, Shape)| {
        Ok(bridge.hold_registered(bridge.scope(scope)?.add_skill(skill.into())))
    });
    methods.now("skills.createProvider", |bridge, (name, list, get): (String, Function, Function)| {
        Ok(bridge.hold(PluginSkillProvider {
            name,
            list: list.bind(bridge),
            get: get.bind(bridge),
            revision: 0.into(),
        }))
    });
    methods.now("skills.registerProvider", |bridge, (scope, provider): (ScopeId, Held)| {
        let provider: Arc<PluginSkillProvider> = bridge.held(provider)?;
        Ok(bridge.hold_registered(bridge.scope(scope)?.add_skill_provider(provider)))
    });
    methods.now("skills.invalidate", |bridge, provider| {
        bridge.held::<PluginSkillProvider>(provider)?.invalidate();
        Ok(())
    });
}
