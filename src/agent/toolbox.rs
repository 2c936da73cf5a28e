//! Which tools a scope can see.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Scope, Tool};

/// Narrows the tools that an agent inherits. Restrictions intersect.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Restriction {
    pub allow: Option<Vec<String>>,
    #[serde(default)]
    pub deny: Vec<String>,
}

impl Restriction {
    /// A name that ends in `*` stands for every tool that starts with the rest.
    pub(crate) fn admits(&self, name: &str) -> bool {
        let matches = |listed: &String| {
            listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start))
        };
        self.allow.as_ref().is_none_or(|allowed| allowed.iter().any(matches))
            && !self.deny.iter().any(matches)
    }
}

/// Sorted by name, so that the order of mounting cannot invalidate the provider's prompt cache.
pub(crate) type Toolbox = BTreeMap<String, Arc<dyn Tool>>;

impl Scope {
    pub(crate) fn tools(&self) -> Toolbox {
        let restrictions = self.binding::<Arc<Restriction>>();
        let mut tools = self.inherited::<Arc<dyn Tool>>();
        tools.retain(|tool| {
            !tool.is_restrictable()
                || restrictions.iter().all(|restriction| restriction.admits(&tool.schema().name))
        });
        tools.extend(self.own());
        tools.into_iter().map(|tool| (tool.schema().name.clone(), tool)).collect()
    }
}

impl Agent {
    /// The tools that are listed to the model. An unlisted tool can still be called, and then explains why it fails.
    pub(crate) fn tools(&self) -> Toolbox {
        let mut tools = self.scope.tools();
        tools.retain(|_, tool| tool.is_offered(self));
        tools
    }
}
