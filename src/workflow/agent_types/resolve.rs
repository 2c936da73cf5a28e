//! Turns an `agentType` into what its children start from.

use std::path::Path;
use std::sync::Arc;

use super::definition::Definition;
use super::find::{self, AgentFile};
use crate::agent::{Presets, Spec};
use crate::base::{Problem, Problems};
use crate::sandbox::Mode;
use crate::services::subagents::{Program, add_literal_persona};
use crate::workflow::aliases;

const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

#[derive(Clone)]
pub(in crate::workflow) struct AgentType {
    pub spec: Spec,
    /// Set for an agent in Markdown.
    pub definition: Option<Arc<Definition>>,
    pub program: Option<Program>,
}

impl AgentType {
    pub(in crate::workflow) fn plain(spec: Spec) -> Self {
        Self { spec, definition: None, program: None }
    }

    /// A preset comes first, then an agent in Markdown, a program and an alias. `script` is the calling script's path.
    pub(in crate::workflow) async fn resolve(
        id: &str,
        template: &Spec,
        script: &Path,
    ) -> Result<Self, Problems> {
        let env = &template.preset.host.env;
        let presets = template.preset.scope.service::<dyn Presets>();
        let presets = presets.ok_or_else(|| Problem::new("there are no presets to choose from"))?;
        let under = |preset| Self::plain(template.clone().under(preset));
        let (listed, files) = (presets.list(), find::all(env, &template.cwd, script));
        if listed.iter().any(|listing| listing.id == id) {
            for file in files.iter().flatten().filter(|file| file.id == id) {
                env.warnings
                    .warn(format_args!("{} is not used, since `{id}` is a preset", file.path.display()));
            }
            return presets.mount(id).await.map(under);
        }
        let files = files?;
        if let Some(file) = find::named(&files, id, &env.warnings)? {
            return Ok(Self::from_markdown(file, template.clone())?);
        }
        if let Some(program) = Program::find(&template.preset.scope, id) {
            return Ok(Self { program: Some(program), ..Self::plain(template.clone()) });
        }
        let Some(preset) = aliases::preset(id) else { return Ok(Self::plain(template.clone())) };
        presets.mount(preset).await.map(under).map_err(|problems| {
            if preset != id {
                return problems;
            }
            let programs = template.preset.scope.all::<Program>();
            let ids = files.iter().map(|file| file.id.as_str()).chain(programs.iter().map(Program::name));
            unknown(id, ids.chain(listed.iter().map(|listing| listing.id.as_str())).collect()).into()
        })
    }

    fn from_markdown(file: &AgentFile, mut spec: Spec) -> Result<Self, Problem> {
        let tools: Vec<_> = spec.preset.scope.tools().into_keys().collect();
        let source = file.source.as_ref().map_err(Problem::clone)?;
        let definition = Definition::parse(source, &tools, &spec.preset.host.env.warnings)?;
        if let Some(model) = &definition.model {
            spec.route.model.clone_from(model);
        }
        // These go in the inheritance, or a child could get round them by delegating.
        spec.inheritance.restrictions.push(Arc::new(definition.tools.clone()));
        if definition.is_read_only {
            spec.permissions.sandbox = Mode::ReadOnly;
            spec.inheritance.max_sandbox_mode = Some(Mode::ReadOnly);
        }
        let mut persona = definition.persona.clone();
        if let Some(root) = &file.plugin_root {
            // Relative where it can be, so that requests are the same in every clone.
            let root = root
                .strip_prefix(&spec.cwd)
                .map_or_else(|_| root.clone(), |inside| Path::new(".").join(inside));
            persona = persona.replace(PLUGIN_ROOT, &root.to_string_lossy());
        }
        if !persona.is_empty() {
            let persona: Arc<str> = persona.into();
            spec.inheritance
                .installers
                .push(Arc::new(move |scope| add_literal_persona(scope, persona.clone())));
        }
        Ok(Self { definition: Some(Arc::new(definition)), ..Self::plain(spec) })
    }
}

fn unknown(id: &str, known: Vec<&str>) -> Problem {
    let place = match id.split_once(':') {
        Some((plugin, _)) => format!("run the script from inside the folder of the plugin `{plugin}`"),
        None if ["acp", "codex", "claude-code"].contains(&id) => {
            format!("insert the row `@deepseek-ai/dsh-subagent-{id}` with a patch")
        }
        None => format!("write .claude/agents/{id}.md, or make a preset with `qdsh preset new`"),
    };
    Problem::new(format!("there is no preset or agent `{id}`"))
        .fix(format!("choose one of {},\nor {place}", known.join(", ")))
        .suggesting(id, known)
}
