//! How an endpoint treats one model.

use super::body::Terms;
use super::{Budgets, Failure, ModelInfo, Quirks, Route, code};

#[derive(Clone)]
pub(crate) struct Model {
    pub info: ModelInfo,
    pub quirks: Quirks,
    /// Each effort that may be asked for, and what is sent for it, in place of those in `quirks`.
    pub efforts: Option<Vec<(String, Option<String>)>>,
    /// The effort of a route that names none.
    pub default_effort: Option<String>,
    pub budgets: Budgets,
    /// Requests state `info.max_tokens`. A guess is better not sent: a small server would refuse it.
    pub states_limit: bool,
}

impl Model {
    pub(super) fn terms(&self, route: &Route) -> Result<Terms<'_>, Failure> {
        let asked = route.reasoning_effort.as_deref().or(self.default_effort.as_deref());
        Ok(Terms {
            quirks: self.quirks,
            effort: asked.map(|asked| self.effort(asked)).transpose()?.flatten(),
            budgets: self.budgets,
            max_tokens: route.max_tokens.or(self.states_limit.then_some(self.info.max_tokens)),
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
            Failure::new(code::UNSUPPORTED_REASONING_EFFORT, message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn efforts_map_to_those_that_deepseek_has() {
        let info = ModelInfo { id: "m".into(), context_window: 9, max_tokens: 1, takes_images: false };
        let model = Model {
            info,
            quirks: Quirks::DEEPSEEK,
            efforts: None,
            default_effort: None,
            budgets: Budgets::default(),
            states_limit: true,
        };
        assert_eq!(model.effort("off"), Ok(None));
        assert_eq!(model.effort("Medium"), Ok(Some("high")));
        assert_eq!(model.effort("xhigh"), Ok(Some("max")));
        assert_eq!(model.effort("huge").unwrap_err().code, code::UNSUPPORTED_REASONING_EFFORT);
    }
}
