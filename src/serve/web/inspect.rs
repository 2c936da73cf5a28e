//! The presets, skills and rows that are in force in a workspace, with what is wrong with them.

use std::path::PathBuf;

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use serde_json::json;

use super::reply::Reply;
use super::{State, plugins};
use crate::base::Problems;
use crate::config::Mask;
use crate::harness::{CheckedPreset, Choices};
use crate::services::skills;

#[derive(Deserialize)]
pub(super) struct Subject {
    #[serde(default)]
    workspace: PathBuf,
    /// The preset whose rows and skills are wanted, in place of the default.
    preset: Option<String>,
}

pub(super) async fn inspect(site: State, Query(Subject { workspace, preset }): Query<Subject>) -> Reply {
    let harness = site.hub.harness(&workspace).await?;
    let env = &harness.host.env;
    let mask = Mask::new(env);
    let masked = |problems: &Problems| mask.text(&problems.to_string());
    let edit_fault = site.hub.fault(&env.cwd).as_ref().map(masked);

    let spec = harness.spec(&Choices { preset: preset.clone(), ..Choices::default() }).await;
    let start_fault = spec.as_ref().err().map(masked);
    let survey = match &spec {
        Ok(spec) => skills::survey(&spec.preset.scope, &spec.cwd).await,
        Err(_) => Default::default(),
    };
    let skills = survey.skills.values().map(|offer| &offer.skill).map(|skill| {
        let origin = skill.path.as_ref().map_or(skill.source.clone(), |path| path.display().to_string());
        json!({ "name": skill.name, "description": skill.description, "origin": origin })
    });
    let skills: Vec<_> = skills.collect();
    let scope = spec.as_ref().map_or(&harness.host.scope, |spec| &spec.preset.scope);
    let rows = harness.report_rows(scope, &mask).await;

    let checked = harness.check_presets().await;
    // Stopped plugins have no routes.
    let routes = plugins::routes_of(&harness).await.unwrap_or_default();
    let mut warnings = env.warnings.recorded();
    for warning in checked.iter().flat_map(|preset| &preset.warnings).map(ToString::to_string) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    let default = checked.iter().find(|preset| preset.listing.is_default).map(|it| it.listing.id.clone());
    let presets = checked.into_iter().map(|CheckedPreset { listing, faults, .. }| {
        json!({
            "name": listing.id, "description": listing.description.or(listing.name), "origin": listing.origin,
            "isDefault": listing.is_default, "fault": Problems(faults).into_result().err().as_ref().map(masked),
        })
    });
    Ok(Json(json!({
        "workspace": env.cwd.to_string_lossy(),
        "preset": preset.or(default),
        "faults": edit_fault.iter().chain(&start_fault).collect::<Vec<_>>(),
        "editFault": edit_fault,
        "startFault": start_fault,
        "warnings": warnings.iter().map(|warning| mask.text(warning)).collect::<Vec<_>>(),
        "presets": presets.collect::<Vec<_>>(),
        "skills": skills,
        "skillFaults": survey.problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "rows": rows,
        "routes": routes,
    })))
}
