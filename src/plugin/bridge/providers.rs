//! A plugin's subagent provider. `js/dsh/subagent-providers.js` is the other end.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::{Callback, Function, Methods};
use crate::agent::{Agent, ScopeId};
use crate::base::{Code, Failure};
use crate::services::structured::Schema;
use crate::services::subagents::{
    Answer, ExternalProvider, ExternalRun, Request, Seed, SubagentProvider, one_shot_descriptor,
};

/// Each call of the function names a step. The steps of one run share the id of its prompt.
struct PluginProvider(Arc<Callback>);

#[async_trait]
impl ExternalProvider for PluginProvider {
    async fn start(
        &self,
        parent: &Arc<Agent>,
        Request { profile, prompt, route, id }: Request,
        schema: Option<&Schema>,
    ) -> Result<ExternalRun, Failure> {
        if id.is_some() {
            let message = format!("the provider `{}` chooses the ids of its children", profile.provider);
            return Err(Failure::new(Code::UnsupportedCapability, message));
        }
        // Armed first, so that a child is disposed even if this future is dropped as it starts.
        let run = scopeguard::guard((self.0.clone(), prompt.id.clone()), |(serve, run)| {
            serve.notify(None, &("dispose", run), None);
        });
        let request = json!({
            "descriptor": one_shot_descriptor(&profile), "profile": profile, "prompt": prompt.content, "route": route,
            "answerTool": schema.map(|schema| &schema.tool),
        });
        let id = self.0.call::<String>(Some(parent), &("start", &prompt.id, request)).await?;
        let parent = parent.clone();
        let answer = async move {
            let (serve, run) = &*run;
            serve.call::<Answer>(Some(&parent), &("answer", run)).await.unwrap_or_else(Answer::from)
        };
        Ok(ExternalRun { id, answer: answer.boxed() })
    }

    async fn seed(&self, parent: &Arc<Agent>, child: &str) -> Result<Seed, Failure> {
        self.0.call(Some(parent), &("seed", child)).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Register {
    scope: ScopeId,
    name: String,
    forks: bool,
    is_continuable: bool,
    serve: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now(
        "subagents.registerProvider",
        |bridge, Register { scope, name, forks, is_continuable, serve }| {
            let provider: Arc<dyn ExternalProvider> = Arc::new(PluginProvider(Arc::new(serve.bind(bridge))));
            let scope = bridge.scope(scope)?;
            // Taking the name of a built-in provider would free its children from their guards.
            if SubagentProvider::find(&scope, &name).is_ok() {
                let message = format!("there is a subagent provider called \"{name}\" already");
                return Err(Failure::new(Code::DuplicateProvider, message));
            }
            let provider = SubagentProvider { name, forks, is_continuable, external: Some(provider) };
            Ok(bridge.hold_registered(scope.add(provider)))
        },
    );
}
