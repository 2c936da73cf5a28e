//! An endpoint's settings for one model.

use super::body::RequestOptions;
use super::{Budgets, Dialect, ModelInfo, Quirks, Route};
use crate::base::{Code, Failure};

#[derive(Clone)]
pub(crate) struct Model {
    pub info: ModelInfo,
    pub quirks: Quirks,
    /// Maps each accepted effort name to the value that is sent. Overrides `quirks.efforts`.
    pub efforts: Option<Vec<(String, Option<String>)>>,
    /// The effort of a route that names none.
    pub default_effort: Option<String>,
    pub budgets: Budgets,
    /// Whether requests send `info.max_tokens`. False when it is a guess, which a small server could reject.
    pub sends_max_tokens: bool,
}

impl Model {
    pub(super) fn options(&self, route: &Route) -> Result<RequestOptions<'_>, Failure> {
        let asked = route.reasoning_effort.as_deref().or(self.default_effort.as_deref());
        let quirks = self.quirks.for_model(&route.model);
        // Bedrock's default would cut Claude's replies short.
        let sends_max_tokens =
            self.sends_max_tokens || (quirks.dialect == Dialect::Converse && quirks.is_claude);
        Ok(RequestOptions {
            quirks,
            effort: asked.map(|asked| self.effort(asked)).transpose()?.flatten(),
            budgets: self.budgets,
            max_tokens: route.max_tokens.or(sends_max_tokens.then_some(self.info.max_tokens)),
        })
    }

    fn effort(&self, asked: &str) -> Result<Option<&str>, Failure> {
        let offered: Vec<_> = match &self.efforts {
            Some(efforts) => efforts.iter().map(|(name, sent)| (name.as_str(), sent.as_deref())).collect(),
            None => self.quirks.efforts.to_vec(),
        };
        let found = offered.iter().find(|(name, _)| name.eq_ignore_ascii_case(asked));
        found.map(|&(_, sent)| sent).ok_or_else(|| {
            let names = offered.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
            let message = format!("the model has no reasoning effort {asked:?}; use one of {names}");
            Failure::new(Code::UnsupportedReasoningEffort, message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn efforts_map_to_those_that_deepseek_has() {
        let info = ModelInfo { id: "m".into(), context_window: 9, max_tokens: 1, ..ModelInfo::default() };
        let model = Model {
            info,
            quirks: Quirks::DEEPSEEK,
            efforts: None,
            default_effort: None,
            budgets: Budgets::default(),
            sends_max_tokens: true,
        };
        assert_eq!(model.effort("off"), Ok(None));
        assert_eq!(model.effort("Medium"), Ok(Some("high")));
        assert_eq!(model.effort("xhigh"), Ok(Some("max")));
        assert_eq!(model.effort("huge").unwrap_err().code, Code::UnsupportedReasoningEffort);
    }
}
