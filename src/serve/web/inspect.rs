//! The presets, skills and rows of a workspace, with what is wrong with them.

use axum::Json;
use axum::extract::Query;
use serde_json::json;

use super::State;
use super::menu::Place;
use super::reply::Reply;
use crate::agent::Presets;
use crate::config::{Mask, Profile};
use crate::harness::{Choices, compose};
use crate::services::skills;

pub(super) async fn inspect(site: State, Query(Place { workspace, .. }): Query<Place>) -> Reply {
    let harness = site.hub.harness(&workspace).await?;
    let env = &harness.host.env;
    let mask = Mask::new(env);
    let mut faults = Vec::from_iter(site.hub.fault(&env.cwd).map(|problems| problems.to_string()));

    let presets =
        harness.host.scope.service::<dyn Presets>().map(|presets| presets.list()).unwrap_or_default();
    let presets = presets.into_iter().map(|preset| {
        json!({
            "name": preset.id, "description": preset.description.or(preset.name), "origin": preset.origin,
            "fault": preset.broken.map(|problem| mask.text(&problem.to_string())),
        })
    });

    let survey = match harness.spec(&Choices::default()).await {
        Ok(spec) => skills::survey(&spec.preset.scope, &spec.cwd).await,
        Err(problems) => {
            faults.push(problems.to_string());
            Default::default()
        }
    };
    let skills = survey.skills.values().map(|offer| &offer.skill).map(|skill| {
        let origin = skill.path.as_ref().map_or(skill.source.clone(), |path| path.display().to_string());
        json!({ "name": skill.name, "description": skill.description, "origin": origin })
    });

    // If the files do not compose, the fault above says why.
    let composed = Profile::load(&env.home, &site.hub.profile.name)
        .and_then(|profile| compose(env, profile, &site.hub.patches));
    Ok(Json(json!({
        "faults": faults.iter().map(|fault| mask.text(fault)).collect::<Vec<_>>(),
        "presets": presets.collect::<Vec<_>>(),
        "skills": skills.collect::<Vec<_>>(),
        "skillFaults": survey.problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "rows": composed.map(|composed| composed.outline(&mask)).unwrap_or_default(),
    })))
}
