//! One `agent()` call of a script, checked.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::llm::Route;
use crate::script::Meta;

const LABEL_CHARS: usize = 60;

#[derive(Deserialize)]
pub(super) struct AgentCall {
    pub prompt: String,
    /// The phase that the script was in.
    phase: Option<String>,
    pub options: Options,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Options {
    label: Option<String>,
    phase: Option<String>,
    pub schema: Option<Box<RawValue>>,
    provider: Option<String>,
    model: Option<String>,
}

impl AgentCall {
    pub(super) fn parse(request: &RawValue) -> Result<Self, String> {
        serde_path_to_error::deserialize(request).map_err(|error| {
            let cause = error.inner().to_string().replace("unknown field", "unknown option");
            let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
            format!("agent(): {}: {cause}", error.path())
        })
    }

    pub(super) fn phase(&self) -> &str {
        self.options.phase.as_ref().or(self.phase.as_ref()).map_or("", String::as_str)
    }

    pub(super) fn label(&self) -> String {
        self.options.label.clone().unwrap_or_else(|| {
            let line = self.prompt.trim().lines().next().unwrap_or_default();
            line.char_indices()
                .nth(LABEL_CHARS)
                .map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
        })
    }

    /// The run's route, changed by the call's phase in `meta` and then by the call.
    pub(super) fn route(&self, mut route: Route, meta: Option<&Meta>) -> Route {
        let phase = meta.and_then(|meta| meta.phases.iter().find(|phase| phase.title == self.phase()));
        if let Some(provider) =
            self.options.provider.as_ref().or(phase.and_then(|phase| phase.provider.as_ref()))
        {
            route.set_provider(provider);
        }
        if let Some(model) = self.options.model.as_ref().or(phase.and_then(|phase| phase.model.as_ref())) {
            route.model.clone_from(model);
        }
        route
    }
}
