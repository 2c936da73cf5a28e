//! The events that a plugin gives a new session to start from.

use serde::Deserialize;
use serde_json::Value;

use super::descriptor::DESCRIPTOR;
use crate::agent::restate_choices;
use crate::base::{Code, Failure};
use crate::session::{Body, Session, Span};

pub(crate) const END_OF_SEED: &str = "session/end-seed";

/// The kind and data of each event, and the span of the history that it replaces.
#[derive(Default, Deserialize)]
pub(crate) struct Seed(Vec<(String, Value, Option<Span>)>);

impl Seed {
    pub(crate) fn write_to(self, session: &Session) -> Result<(), Failure> {
        if self.0.is_empty() {
            return Ok(());
        }
        // dsh's helper for providers ends the seed itself, ahead of the child's descriptor.
        let is_ended =
            matches!(&self.0[..], [.., (end, ..), (last, ..)] if end == END_OF_SEED && last == DESCRIPTOR);
        for (kind, data, replaces) in self.0 {
            let body = Body::read(&kind, data).map_err(|error| {
                Failure::new(Code::PluginError, format!("the seed's {kind} event: {error}"))
            })?;
            session.append(body, replaces);
        }
        if !is_ended {
            session.end_seed();
        }
        restate_choices(session);
        Ok(())
    }
}
