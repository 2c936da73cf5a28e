//! Assembles the system prompt, the runtime context and the tool list from what scopes hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Agent, Assemble};
use crate::base::{Code, Failure};
use crate::llm::{Message, Source, ToolSchema};
use crate::session::Session;

const CONTEXT_SOURCE: &str = "runtime-context";

#[derive(Clone)]
pub(crate) enum Text {
    Fixed(Arc<str>),
    Computed(Arc<dyn Compute>),
}

#[async_trait]
pub(crate) trait Compute: Send + Sync {
    async fn compute(&self, agent: &Arc<Agent>) -> Result<String, Failure>;
}

#[async_trait]
impl<F: Fn(&Agent) -> String + Send + Sync> Compute for F {
    async fn compute(&self, agent: &Arc<Agent>) -> Result<String, Failure> {
        Ok(self(agent))
    }
}

impl Text {
    pub(crate) fn computed(compute: impl Fn(&Agent) -> String + Send + Sync + 'static) -> Self {
        Self::Computed(Arc::new(compute))
    }

    async fn of(&self, agent: &Arc<Agent>) -> Result<Arc<str>, Failure> {
        match self {
            Self::Fixed(text) => Ok(text.clone()),
            Self::Computed(text) => Ok(text.compute(agent).await?.into()),
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Fixed(text.into())
    }
}

/// A part of the system prompt. It overrides a section of the same name in an outer scope.
#[derive(Clone)]
pub(crate) struct Section {
    pub name: Arc<str>,
    pub order: f64,
    pub text: Text,
    /// This section replaces all the others.
    pub complete: bool,
}

impl Section {
    pub(crate) fn new(name: &str, order: f64, text: impl Into<Text>) -> Self {
        Self { name: name.into(), order, text: text.into(), complete: false }
    }
}

/// A fact that may change during a session. It is sent as a message rather than in the system prompt, so that a
/// change does not invalidate the provider's prompt cache.
#[derive(Clone)]
pub(crate) struct Context(pub Section);

/// Leaves every [`Context`] out.
#[derive(Clone)]
pub(crate) struct NoRuntimeContext;

/// What `{{name}}` stands for in a section.
#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub value: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

/// A prompt before its variables are filled in, as listeners see it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assembly {
    pub sections: Vec<Part>,
    pub contexts: Vec<Part>,
    pub tools: Vec<Arc<ToolSchema>>,
    pub variables: BTreeMap<String, Arc<str>>,
}

pub(super) struct Prompt {
    pub system: Arc<str>,
    pub tools: Vec<Arc<ToolSchema>>,
    context: String,
}

impl Prompt {
    /// The runtime context as a message, unless the model can already see it.
    pub(super) fn changed_context(&self, session: &Session) -> Option<Arc<Message>> {
        let shown = session.context_from(CONTEXT_SOURCE).pop().map(|message| message.text());
        (!self.context.is_empty() && shown.as_ref() != Some(&self.context))
            .then(|| Message::context(Source::leading(CONTEXT_SOURCE), &self.context))
    }
}

impl Agent {
    pub(crate) async fn assemble(self: &Arc<Self>) -> Result<Assembly, Failure> {
        self.scope.started().await;
        let sections = visible(self.scope.all());
        let complete = sections.iter().rfind(|section| section.complete).map(|section| section.name.clone());
        let mut contexts = Vec::new();
        let suppressed = self.scope.nearest::<NoRuntimeContext>().is_some();
        if !suppressed {
            contexts = visible(self.scope.all().into_iter().map(|Context(section)| section).collect());
        }
        let mut variables = BTreeMap::new();
        for Variable { name, value } in self.scope.all() {
            variables.insert(name, value.of(self).await?);
        }
        let sections = self.parts(sections).await?;
        let whole = sections.iter().find(|part| Some(&part.name) == complete.as_ref()).cloned();
        let contexts = self.parts(contexts).await?;
        let tools = self.tools().values().map(|tool| tool.schema().clone()).collect();

        let mut assembly =
            self.run_hook(&mut Assemble(Assembly { sections, contexts, tools, variables })).await?;
        if let Some(whole) = whole {
            assembly.sections = vec![whole];
        }
        if suppressed {
            assembly.contexts.clear();
        }
        Ok(assembly)
    }

    async fn parts(self: &Arc<Self>, sections: Vec<Section>) -> Result<Vec<Part>, Failure> {
        let mut parts = Vec::with_capacity(sections.len());
        for Section { name, text, .. } in sections {
            parts.push(Part { name, text: text.of(self).await? });
        }
        Ok(parts)
    }

    pub(super) async fn prompt(self: &Arc<Self>) -> Result<Prompt, Failure> {
        let assembly = self.assemble().await?;
        let (system, context) = (assembly.render(&assembly.sections)?, assembly.render(&assembly.contexts)?);
        Ok(Prompt { system: system.into(), context, tools: assembly.tools })
    }
}

fn visible(sections: Vec<Section>) -> Vec<Section> {
    let by_name: IndexMap<_, _> =
        sections.into_iter().map(|section| (section.name.clone(), section)).collect();
    let mut sections: Vec<_> = by_name.into_values().collect();
    sections.sort_by(|a, b| a.order.total_cmp(&b.order));
    sections
}

impl Assembly {
    pub(crate) fn render(&self, parts: &[Part]) -> Result<String, Failure> {
        let texts = parts.iter().filter(|part| !part.text.trim().is_empty()).map(|part| self.fill(part));
        Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n\n"))
    }

    /// Braces around anything but a plain name are left alone, since prompts often quote code.
    fn fill(&self, part: &Part) -> Result<String, Failure> {
        let is_name = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        let mut pieces = part.text.split("{{");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some((name, rest)) = piece.split_once("}}").filter(|(name, _)| is_name(name)) else {
                filled.extend(["{{", piece]);
                continue;
            };
            let value = self.variables.get(name).ok_or_else(|| {
                let known = self.variables.keys().cloned().collect::<Vec<_>>().join(", ");
                let section = &part.name;
                Failure::new(
                    Code::UnknownVariable,
                    format!("the prompt section `{section}` uses {{{{{name}}}}}; the variables are: {known}"),
                )
            })?;
            filled.extend([value, rest]);
        }
        Ok(filled)
    }
}
