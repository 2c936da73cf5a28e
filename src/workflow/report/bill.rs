//! What a run has spent, in all and on each model.

use indexmap::IndexMap;
use serde::Serialize;

use super::Tokens;
use crate::llm::Route;
use crate::workflow::journal::{Entry, Spent};
use crate::workflow::spending::{Saved, Spending};

#[derive(Default)]
pub(super) struct Bill {
    pub spent: Spending,
    reused: Spending,
    /// By provider and model. Unset where the journal does not say.
    models: IndexMap<Option<(String, String)>, Spending>,
}

#[derive(Serialize)]
pub(crate) struct ModelTotals {
    pub provider: String,
    pub model: String,
    pub tokens: Tokens,
    pub cost: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct Savings {
    /// In dollars, on the models that have a price.
    pub cache: f64,
    pub reuse: Saved,
}

impl Bill {
    pub(super) fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Spent(spent @ Spent { provider, model, .. }) => {
                self.add(provider.clone().zip(model.clone()), spent.spending());
            }
            Entry::Reused(reused) => self.reused += reused.spending(),
            Entry::Finished(finished) => self.add(None, Spending::of_version_1(finished.usage)),
            Entry::Ended(ended) => self.add(None, Spending::of_version_1(ended.unfinished)),
            _ => {}
        }
    }

    fn add(&mut self, model: Option<(String, String)>, spending: Spending) {
        // Another program may report no tokens, and a cost that is unknown or not.
        if spending.usage.total() > 0 || spending.cost != Some(0.0) {
            self.spent += spending;
            *self.models.entry(model).or_default() += spending;
        }
    }

    pub(super) fn savings(&self) -> Savings {
        Savings { cache: self.spent.cache_saved, reuse: self.reused.into() }
    }

    /// Tokens whose model was not recorded go under the run's `default`.
    pub(super) fn models(&self, default: &Route) -> Vec<ModelTotals> {
        let mut models = IndexMap::<_, Spending>::new();
        for (model, spending) in &self.models {
            let model = model.clone().unwrap_or_else(|| (default.provider.clone(), default.model.clone()));
            *models.entry(model).or_default() += *spending;
        }
        let totals = |((provider, model), Spending { usage, cost, .. })| ModelTotals {
            provider,
            model,
            tokens: usage.into(),
            cost,
        };
        models.into_iter().map(totals).collect()
    }
}
