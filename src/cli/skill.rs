//! `qdsh skill`: the skills that an agent started here would have.

use super::{App, Error, Exit, terminal};
use crate::base::Problems;
use crate::harness::Choices;
use crate::services::skills::{self, Skill};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show each skill, where it comes from, and those that it shadows
    #[command(after_help = "Example:\n  qdsh skill list")]
    List,
    /// Report each skill that cannot load, with its cause and fix
    #[command(after_help = "Example:\n  qdsh skill check")]
    Check,
}

pub(super) async fn run(app: &App, command: Command) -> Result<Exit, Error> {
    app.with_harness(async |harness| {
        let spec = harness.spec(&Choices::default()).await?;
        let survey = app.unless_interrupted(skills::survey(&spec.preset.scope, &spec.cwd)).await?;
        match command {
            Command::List => {
                survey.problems.iter().for_each(|problem| app.env.warnings.warn(problem));
                for (name, offer) in &survey.skills {
                    let (skill, provider) = (&offer.skill, offer.provider.name());
                    terminal::print(&format!(
                        "{name}{}\n  {}",
                        callers(skill),
                        terminal::one_line(&skill.description)
                    ))?;
                    terminal::print(&format!("  from {provider}, {}", origin(skill)))?;
                    for loser in survey.shadowed.iter().filter(|loser| loser.skill.name == *name) {
                        terminal::print(&format!("  shadows {}", origin(&loser.skill)))?;
                    }
                }
                Ok(Exit::Done)
            }
            Command::Check => {
                let (good, broken) = (survey.skills.len(), survey.problems.len());
                if broken > 0 {
                    terminal::print(&format!("{}\n", Problems(survey.problems)))?;
                }
                terminal::print(&format!(
                    "{good} usable, {} shadowed, {broken} broken",
                    survey.shadowed.len()
                ))?;
                Ok(if broken == 0 { Exit::Done } else { Exit::Failed })
            }
        }
    })
    .await
}

fn callers(skill: &Skill) -> &'static str {
    match (skill.model_invocable, skill.user_invocable) {
        (true, true) => "",
        (true, false) => " (model only)",
        (false, true) => " (user only)",
        (false, false) => " (plugins only)",
    }
}

fn origin(skill: &Skill) -> String {
    skill.path.as_ref().map_or(skill.source.clone(), |path| format!("{}: {}", skill.source, path.display()))
}
