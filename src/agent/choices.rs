//! Settings that a user can change during a session. Each change is logged, so it survives a restart.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Agent, Spec};
use crate::llm::Route;
use crate::sandbox::Permissions;
use crate::session::{Body, Session};

pub(crate) const MODE_EVENT: &str = "sandbox/mode";
const APPROVAL: &str = "approval/policy";
const MODEL: &str = "model/selection";

impl Agent {
    pub(crate) fn set_permissions(self: &Arc<Self>, permissions: Permissions) {
        let before = std::mem::replace(&mut self.spec.lock().permissions, permissions);
        if before.sandbox != permissions.sandbox {
            self.record(Body::other(MODE_EVENT, json!({ "mode": permissions.sandbox })));
        }
        if before.approval != permissions.approval {
            self.record(Body::other(APPROVAL, json!({ "policy": permissions.approval })));
        }
    }

    pub(crate) fn set_route(self: &Arc<Self>, route: Route) {
        if std::mem::replace(&mut self.spec.lock().route, route.clone()) != route {
            self.record(Body::other(MODEL, json!(route)));
        }
    }
}

impl Spec {
    /// Takes the workspace, the permissions and the model that `session` last had.
    pub(crate) fn restore(&mut self, session: &Session) {
        fn last<T: DeserializeOwned>(session: &Session, kind: &str, pointer: &str) -> Option<T> {
            serde_json::from_value(session.latest_data(kind)?.pointer_mut(pointer).map(Value::take)?).ok()
        }
        let first = &session.header;
        self.cwd.clone_from(&first.cwd);
        self.route = last(session, MODEL, "").unwrap_or_else(|| first.route.clone());
        self.permissions = Permissions {
            sandbox: last(session, MODE_EVENT, "/mode").unwrap_or(first.permissions.sandbox),
            approval: last(session, APPROVAL, "/policy").unwrap_or(first.permissions.approval),
        };
    }
}

/// Overrules the choices in a new session's seed, which [`Spec::restore`] would otherwise take for its own.
pub(crate) fn restate_choices(session: &Session) {
    let (Permissions { sandbox, approval }, route) = (session.header.permissions, &session.header.route);
    let own = [
        (MODE_EVENT, json!({ "mode": sandbox })),
        (APPROVAL, json!({ "policy": approval })),
        (MODEL, json!(route)),
    ];
    for (kind, data) in own.into_iter().filter(|(kind, _)| session.latest_data(kind).is_some()) {
        session.append(Body::other(kind, data), None);
    }
}
