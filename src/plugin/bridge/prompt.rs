//! The `systemPrompt` service.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;

use super::waterfalls::show_assembly;
use super::{Bridge, Callback, Function, Methods};
use crate::agent::{Agent, Compute, Context, NoRuntimeContext, ScopeId, Section, Text, Variable};
use crate::base::Failure;

#[async_trait]
impl Compute for Callback {
    async fn compute(&self, agent: &Arc<Agent>) -> Result<String, Failure> {
        self.call(Some(agent), &()).await
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "its text must be a string or a function")]
enum GivenText {
    Fixed(Arc<str>),
    Computed(Function),
}

impl GivenText {
    fn bind(self, bridge: &Arc<Bridge>) -> Text {
        match self {
            Self::Fixed(text) => Text::Fixed(text),
            Self::Computed(function) => Text::Computed(Arc::new(function.bind(bridge))),
        }
    }
}

#[derive(Deserialize)]
struct Named {
    scope: ScopeId,
    name: String,
    text: GivenText,
    #[serde(default)]
    order: f64,
    #[serde(default)]
    complete: bool,
}

impl Named {
    fn section(self, bridge: &Arc<Bridge>) -> Section {
        Section { complete: self.complete, ..Section::new(&self.name, self.order, self.text.bind(bridge)) }
    }
}

#[derive(Deserialize)]
struct Within {
    scope: ScopeId,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("systemPrompt.section", |bridge, given: Named| {
        bridge.register(given.scope, given.section(bridge))
    });
    methods.now("systemPrompt.context", |bridge, given: Named| {
        bridge.register(given.scope, Context(given.section(bridge)))
    });
    methods.now("systemPrompt.variable", |bridge, Named { scope, name, text, .. }| {
        bridge.register(scope, Variable { name, value: text.bind(bridge) })
    });
    methods.now("systemPrompt.suppressRuntimeContext", |bridge, Within { scope }| {
        bridge.register(scope, NoRuntimeContext)
    });
    methods.later("systemPrompt.assemble", async |request, agent| {
        Ok(show_assembly(&request.bridge.agent(agent)?.assemble().await?, &request.bridge))
    });
}
