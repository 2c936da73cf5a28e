//! `qdsh preset test`: runs each test on a harness of its own, in a scratch workspace and home.

mod format;
mod model;
mod play;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use format::{Step, Test, VariableName, VariableValue, WorkspacePath};
use play::Player;

use crate::agent::{Scope, Tool};
use crate::base::{Environment, Home, Problem, Problems, os};
use crate::cli::terminal::{self, indented};
use crate::cli::{App, Error, Exit};
use crate::config::credential_store;
use crate::harness::presets::Catalog;
use crate::harness::{Choices, Composed, Harness};

const STEP_LIMIT: Duration = Duration::from_secs(60);

pub(super) async fn run(app: &App, choice: &str, only: Option<&str>) -> Result<Exit, Error> {
    let found =
        app.with_harness(async |harness| Ok(Catalog::of(&harness.host).choose(choice, &app.env.cwd)?));
    let definition = found.await?;
    let folder = definition.folder.ok_or_else(|| {
        Problem::new(format!("the preset `{choice}` is declared in a row, so it has no folder of tests"))
            .fix("give the path of the folder that holds its agent.cordis.yml")
    })?;
    let tests_folder = folder.join("tests");
    let mut tests = format::read_all(&tests_folder)?;
    tests.retain(|test| only.is_none_or(|part| test.setup.name.contains(part)));
    if tests.is_empty() {
        let named = only.map(|part| format!(" with {part:?} in its name")).unwrap_or_default();
        let problem = Problem::new(format!("there is no test{named} in {}/*.yml", tests_folder.display()));
        let fix = if only.is_some() {
            "leave --only out to run them all"
        } else {
            "`qdsh preset new` writes an example of one"
        };
        return Err(problem.fix(fix).into());
    }
    // Prefer the path, because the scratch home lacks the settings that may be needed to resolve the id.
    let preset = if folder.is_absolute() { folder.display().to_string() } else { definition.listing.id };
    let (composed, mut failed) = (app.compose()?, 0);
    for test in &tests {
        let scratch = tempfile::tempdir()?;
        let env = set_up_scratch(&app.env, &os::canonicalize(scratch.path())?, test)
            .map_err(|error| fault(test, format_args!("cannot set up the workspace: {error}")))?;
        let name = terminal::one_line(&test.setup.name);
        match app.unless_interrupted(run_test(env, &composed, &preset, test)).await? {
            Ok(()) => terminal::print(&format!("ok    {name}"))?,
            Err(problems) => {
                failed += 1;
                terminal::print(&format!("FAIL  {name}\n{}", indented(&problems.to_string())))?;
            }
        }
    }
    terminal::print(&format!("{} passed, {failed} failed", tests.len() - failed))?;
    Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
}

fn set_up_scratch(real: &Environment, scratch: &Path, test: &Test) -> io::Result<Arc<Environment>> {
    let (workspace, home) = (scratch.join("workspace"), Home::new(scratch.join(".dsh")));
    fs::create_dir(&workspace)?;
    fs::create_dir(home.root())?;
    if real.home.presets().exists() {
        os::link_folder(&real.home.presets(), &home.presets())?;
    }
    for (WorkspacePath(name), text) in &test.setup.workspace {
        os::check_names(name).map_err(io::Error::other)?;
        let path = workspace.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)?;
    }
    let mut vars: BTreeMap<_, _> =
        real.inherited().filter(|(name, _)| name != "DSH_PERMISSION_MODE").collect();
    vars.insert("DSH_HOME".into(), home.root().into());
    for (VariableName(name), value) in &test.setup.env {
        vars.retain(|other, _| os::var_name(&other.to_string_lossy()) != os::var_name(name));
        vars.extend(value.iter().map(|VariableValue(text)| (name.into(), text.into())));
    }
    Ok(Arc::new(Environment::new(credential_store(&home), home, workspace, vars, real.warnings.clone())))
}

async fn run_test(
    env: Arc<Environment>,
    composed: &Composed,
    preset: &str,
    test: &Test,
) -> Result<(), Problems> {
    let harness = Harness::mount(env, composed).await?;
    let played = play(&harness, preset, test).await;
    harness.shut_down().await;
    played
}

async fn play(harness: &Harness, preset: &str, test: &Test) -> Result<(), Problems> {
    model::replace_providers(&harness.host.scope);
    let (preset, permission) = (Some(preset.to_owned()), test.setup.permission.clone());
    let spec = harness.spec(&Choices { preset, permission, ..Choices::default() }).await?;
    model::replace_providers(&spec.preset.scope);
    let agent = harness.start(spec, |_| {}).await.map_err(|failure| fault(test, failure.message))?;
    let mut player = Player::new(&agent);
    for (step, at) in &test.steps {
        let late = |_| Err(format!("the step took more than {} s", STEP_LIMIT.as_secs()));
        let played = tokio::time::timeout(STEP_LIMIT, player.play(step)).await.unwrap_or_else(late);
        played.map_err(|cause| Problem::new(cause).at(at))?;
        if let Some(problem) = misspelt_tool(&agent.scope, step) {
            harness.host.env.warnings.warn(problem.at(at));
        }
    }
    Ok(())
}

/// A tool that does not exist is always hidden and denied, so a typo would pass whatever the guards do.
fn misspelt_tool(scope: &Scope, step: &Step) -> Option<Problem> {
    let tools = scope.all::<Arc<dyn Tool>>();
    let known = || tools.iter().map(|tool| tool.schema().name.as_str());
    let unknown =
        step.call.iter().chain(&step.hidden).filter(|name| known().all(|tool| tool != name.as_str()));
    let problem = |name: &String| {
        Problem::new(format!("the preset has no tool `{name}`, so it is always hidden and denied"))
            .suggesting(name, known())
    };
    unknown.map(problem).find(|problem| problem.fix.is_some())
}

fn fault(test: &Test, cause: impl Display) -> Problem {
    Problem::new(cause.to_string()).at(&test.at)
}
