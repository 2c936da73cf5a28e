//! How skills reach a model: the catalogue message, the `skill` tool, and `/name` in a user's message.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Effect, Listener, Native, Next, Order, Output, PreStep, ToolError};
use crate::base::{Code, Failure, os, suggest};
use crate::features::project::ScanCache;
use crate::features::{Feature, Mount};
use crate::llm::{Message, Source};
use crate::services::portable::{self, FolderNames};
use crate::services::skills::{self, LoadedSkill, Resources, SkillIndex};

const TOOL: &str = "skill";
const KIND: &str = "skill-catalog";
const ELLIPSIS: &str = "...";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(in crate::features) struct SkillTool {
    /// The characters of each description that the model sees; 500 by default.
    #[schemars(range(min = 3))]
    catalog_description_max_length: Option<usize>,
}

impl Feature for SkillTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-skill";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let most_chars = self.catalog_description_max_length.unwrap_or(500);
        ensure!(most_chars >= ELLIPSIS.len(), "catalogDescriptionMaxLength must be at least 3");
        let skills = Skills { most_chars, catalogues: Arc::new(ScanCache::new()) };
        at.scope.add_tool(
            TOOL,
            "Load the instructions of a skill listed in <available_skills>.",
            skills.clone(),
        );
        at.scope.listen(Order::Last, skills);
        Ok(())
    }
}

#[derive(Clone)]
struct Skills {
    most_chars: usize,
    /// Cached by working directory and [`skills::provider_ids`].
    catalogues: Arc<ScanCache<(PathBuf, Vec<u64>), Catalogue>>,
}

struct Catalogue {
    survey: SkillIndex,
    message: Arc<Message>,
}

impl Skills {
    async fn catalogue(&self, agent: &Agent, refresh: bool) -> Arc<Catalogue> {
        let key = (agent.cwd.clone(), skills::provider_ids(&agent.scope));
        if refresh {
            self.catalogues.forget(&key);
        }
        let scan = async {
            let survey = skills::survey(&agent.scope, &agent.cwd).await;
            survey.problems.iter().for_each(|problem| agent.host().env.warnings.warn(problem));
            Catalogue { message: self.catalogue_message(&survey), survey }
        };
        self.catalogues.get(key, scan).await
    }

    fn catalogue_message(&self, survey: &SkillIndex) -> Arc<Message> {
        let (mut lines, mut entries) = (String::new(), Vec::new());
        for skill in survey.skills.values().map(|offer| &offer.skill).filter(|skill| skill.model_invocable) {
            let mut description = skill.description.split_whitespace().collect::<Vec<_>>().join(" ");
            if description.chars().count() > self.most_chars {
                description = description
                    .chars()
                    .take(self.most_chars - ELLIPSIS.len())
                    .chain(ELLIPSIS.chars())
                    .collect();
            }
            lines += &format!("- `{}`: {}\n", skill.name, escape(&description));
            entries.push(json!({ "name": skill.name, "description": description }));
        }
        let text = format!(
            "<system-reminder>\nWhen a task names or matches one of these skills, load it with the `skill` tool \
             before you start. This list replaces any earlier one.\n\
             <available_skills>\n{lines}</available_skills>\n</system-reminder>"
        );
        Message::context(Source::leading(KIND).with("form", "catalog").with("entries", entries), text)
    }
}

impl Catalogue {
    fn is_new_to(&self, agent: &Agent) -> bool {
        let (seen, none) = (agent.session.context_from(KIND), json!([]));
        let seen = seen.last().and_then(|message| message.source.details.get("entries")).unwrap_or(&none);
        self.message.source.details.get("entries") != Some(seen) && agent.tools().contains_key(TOOL)
    }

    /// The skills that users' messages name as `/name`.
    async fn invoked(&self, agent: &Agent, messages: &[Arc<Message>]) -> Vec<Arc<Message>> {
        let texts: Vec<_> = messages
            .iter()
            .filter(|message| message.source.is_user())
            .map(|message| message.text())
            .collect();
        let names: IndexSet<_> = texts
            .iter()
            .flat_map(|text| text.split_whitespace())
            .filter_map(|word| word.strip_prefix('/'))
            .collect();
        let mut invoked = Vec::new();
        for name in names {
            match self.survey.load(&agent.cwd, name).await {
                Ok(Some(loaded)) if loaded.skill.user_invocable => {
                    let source =
                        Source::leading("skill-invocation").with("name", name).with("form", "instructions");
                    invoked.push(Message::context(source, render(&loaded, agent)));
                }
                Ok(Some(_)) => agent
                    .host()
                    .env
                    .warnings
                    .warn(format_args!("/{name} is not loaded: the skill is not user-invocable")),
                Ok(None) => {}
                Err(problem) => agent.host().env.warnings.warn(problem),
            }
        }
        invoked
    }
}

#[async_trait]
impl Listener<PreStep> for Skills {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PreStep,
        next: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        let Some(mut messages) = next.run(hook).await? else { return Ok(None) };
        let opens_turn = hook.step.step == 1;
        if !opens_turn || !messages.is_empty() {
            let catalogue = self.catalogue(agent, opens_turn && !agent.is_child()).await;
            let invoked = catalogue.invoked(agent, &messages).await;
            let catalogue_message = catalogue.is_new_to(agent).then(|| catalogue.message.clone());
            messages.extend(catalogue_message.into_iter().chain(invoked));
        }
        Ok(Some(messages))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    name: String,
}

impl Native for Skills {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, Args { name }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        let mut catalogue = self.catalogue(agent, false).await;
        if !catalogue.survey.skills.contains_key(&name) {
            // Rescan, since the skill may have been created during this turn.
            catalogue = self.catalogue(agent, true).await;
        }
        let refusal = |why: String| ToolError::new(Code::SkillUnavailable, format!("skill \"{name}\" {why}"));
        match catalogue.survey.load(&agent.cwd, &name).await {
            Ok(Some(loaded)) if loaded.skill.model_invocable => {
                let provider = catalogue.survey.skills[&name].provider.clone();
                Ok(Output::from(render(&loaded, agent)).with_structure(move || {
                    let mut value = json!({ "name": loaded.skill.name, "provider": provider.name(), "content": loaded.body });
                    // A folder whose name is not UTF-8 cannot be given.
                    if let Some(Ok(base)) = loaded.skill.resources.as_ref().map(serde_json::to_value) {
                        value["resourceBase"] = base;
                    }
                    value
                }))
            }
            Ok(Some(_)) => Err(refusal("can only be loaded by the user".to_owned())),
            Ok(None) => {
                let offered = catalogue.survey.skills.values().filter(|offer| offer.skill.model_invocable);
                let near = suggest(&name, offered.map(|offer| offer.skill.name.as_str()));
                let hint = near.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default();
                Err(refusal(format!("is unknown{hint}")))
            }
            Err(problem) => Err(refusal(format!("cannot load: {problem}"))),
        }
    }
}

fn render(LoadedSkill { skill, body }: &LoadedSkill, agent: &Agent) -> String {
    let resources = match &skill.resources {
        Some(Resources::Directory { path: folder }) => {
            // Relative where it can be, so that the text is the same in every checkout.
            let mut folder = os::slashed(folder.strip_prefix(&agent.cwd).unwrap_or(folder)).into_owned();
            if portable::applies_to(agent) {
                FolderNames::of(agent).shorten(&mut folder);
            }
            let folder = escape(&folder);
            format!("Relative paths in this skill start at {folder}. Read those files only as you need them.")
        }
        Some(Resources::Url { url }) => format!("Relative addresses in this skill start at {}.", escape(url)),
        Some(Resources::Opaque { description }) => escape(description),
        None => "This skill has no files of its own.".to_owned(),
    };
    format!(
        "<skill_content name=\"{}\">\n<skill_resources>\n{resources}\n</skill_resources>\n\
         <skill_instructions>\n{body}\n</skill_instructions>\n</skill_content>",
        skill.name
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
