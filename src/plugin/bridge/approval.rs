//! The `approval` service, and the `approval/request` event.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hooks::Waterfall;
use super::methods::Request;
use super::{Bridge, Methods, misuse};
use crate::agent::{Approval, Approve, Call, ScopeId};
use crate::base::Failure;
use crate::sandbox::{ApprovalPolicy, Permissions};

impl Waterfall for Approve {
    type Change = ();
    type Answer = Approval;
    const ASKS_USER: bool = true;

    fn show(&self, _: &Arc<Bridge>) -> Value {
        json!({ "toolName": self.call.name, "callId": self.call.id, "reason": self.reason })
    }

    fn show_outcome(&self, outcome: &Approval, _: &Arc<Bridge>) -> Value {
        json!(outcome)
    }

    fn outcome(&self, answer: Approval, _: Option<Approval>, _: &Bridge) -> Result<Approval, Failure> {
        Ok(answer)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ask {
    agent: ScopeId,
    tool_name: String,
    call_id: String,
    reason: String,
}

async fn ask(Request { bridge, cancel }: Request, given: Ask) -> Result<Approval, Failure> {
    let call = Call::new(&bridge.agent(given.agent)?, given.call_id, given.tool_name, json!({}), cancel);
    Arc::new(call).seek_approval(&given.reason, None).await
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("approval.request", ask);
    methods.now("approval.configured", |bridge, scope| {
        Ok(bridge.scope(scope)?.nearest().unwrap_or(ApprovalPolicy::Ask))
    });
    methods.now("approval.policy", |bridge, agent| Ok(bridge.agent(agent)?.permissions().approval));
    methods.now("approval.setPolicy", |bridge, (agent, approval): (ScopeId, ApprovalPolicy)| {
        let agent = bridge.agent(agent)?;
        if agent.is_child() && approval == ApprovalPolicy::Ask {
            return Err(misuse("a subagent cannot ask for approval"));
        }
        agent.set_permissions(Permissions { approval, ..agent.permissions() });
        Ok(())
    });
}
