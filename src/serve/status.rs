//! The facts about a conversation that a status line shows, as they are in force.

use serde::Serialize;

use super::Conversation;
use crate::sandbox::Mode;
use crate::services::{approvals, cost, permission};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConversationStatus {
    /// `PROVIDER/MODEL`
    pub model: String,
    /// The size of the next request.
    pub tokens: u64,
    /// Unset if the model's provider does not exist.
    pub context_window: Option<u64>,
    /// In dollars, with subagents, workflows and summaries. Unset if a model has no price.
    pub cost: Option<f64>,
    /// The name of the permissions in force, or `custom`.
    pub permission: String,
    pub sandbox: Mode,
    /// The names of the permissions that the preset allows.
    pub permissions: Vec<String>,
    /// What the user has allowed for the rest of the session.
    pub approvals: Vec<String>,
    /// The user's commands that are under way, as they were typed.
    pub commands: Vec<String>,
    /// The MCP servers that a turn would wait for.
    pub starting: Vec<String>,
}

impl ConversationStatus {
    pub(crate) fn context_percent(&self) -> Option<u64> {
        self.tokens.saturating_mul(100).checked_div(self.context_window?)
    }
}

impl Conversation {
    pub(crate) fn status(&self) -> ConversationStatus {
        let (agent, scope) = (&self.agent, &self.agent.scope);
        let (route, spent) = (agent.route(), cost::bill(agent).total());
        let model = scope.provider(&route.provider).ok().map(|provider| provider.adapter.model(&route.model));
        let is_priced = model.as_ref().is_some_and(|model| model.price.is_some());
        ConversationStatus {
            model: format!("{}/{}", route.provider, route.model),
            tokens: agent.session.tokens(),
            context_window: model.map(|model| model.context_window),
            cost: spent.cost.filter(|_| is_priced || spent.requests > 0),
            permission: permission::name_in_force(scope, agent.permissions()),
            sandbox: agent.mode(),
            permissions: permission::allowed_names(scope),
            approvals: approvals::standing(agent).iter().map(ToString::to_string).collect(),
            commands: self.commands.lines(),
            starting: scope.starting(),
        }
    }
}
