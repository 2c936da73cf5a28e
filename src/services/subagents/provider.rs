//! The ways to start a child: as an agent of this process, or through a provider that runs it somewhere else.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;

use super::{Request, Seed};
use crate::agent::{Agent, Scope};
use crate::base::{Code, Failure};
use crate::llm::Block;
use crate::services::structured::Schema;

/// It registers by being added to a scope.
#[derive(Clone)]
pub(crate) struct SubagentProvider {
    pub name: String,
    /// The child starts with its parent's finished turns.
    pub forks: bool,
    /// Its children can be sent further messages.
    pub is_continuable: bool,
    /// Unset if qdsh runs the children itself.
    pub external: Option<Arc<dyn ExternalProvider>>,
}

#[async_trait]
pub(crate) trait ExternalProvider: Send + Sync {
    /// Starts a child that gives one answer. It must refuse any part of `request` that it cannot honour.
    async fn start(
        &self,
        parent: &Arc<Agent>,
        request: Request,
        schema: Option<&Schema>,
    ) -> Result<ExternalRun, Failure>;

    /// A continuable child is an agent of this process, and its provider only gives the start of its history.
    async fn seed(&self, _parent: &Arc<Agent>, _child: &str) -> Result<Seed, Failure> {
        Ok(Seed::default())
    }
}

pub(crate) struct ExternalRun {
    pub id: String,
    /// Dropping this stops the child.
    pub answer: BoxFuture<'static, Answer>,
}

/// A child that failed may still have said something.
#[derive(Default, Deserialize)]
pub(crate) struct Answer {
    pub output: Vec<Block>,
    pub structured: Option<Value>,
    pub error: Option<Failure>,
}

impl From<Failure> for Answer {
    fn from(error: Failure) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl Answer {
    /// Fails an answer that does not match `schema`, since the caller relies on its shape.
    pub(super) fn checked(mut self, schema: Option<&Schema>) -> Self {
        let given = self.structured.take().unwrap_or_default();
        match schema.filter(|_| self.error.is_none()).map(|schema| schema.check(&given)) {
            Some(Ok(answer)) => self.structured = Some(answer.clone()),
            Some(Err(cause)) => {
                let message = format!("its answer does not match the schema: {cause}");
                self.error = Some(Failure::new(Code::SchemaViolation, message));
            }
            None => {}
        }
        self
    }
}

impl SubagentProvider {
    pub(crate) fn find(scope: &Scope, name: &str) -> Result<Self, Failure> {
        let known = scope.all::<Self>();
        known.iter().rfind(|provider| provider.name == name).cloned().ok_or_else(|| {
            let known = known.iter().map(|provider| provider.name.as_str()).collect::<Vec<_>>().join(", ");
            Failure::new(
                Code::NoProvider,
                format!("there is no subagent provider `{name}`; there are: {known}"),
            )
        })
    }

    pub(crate) fn check_continuable(&self) -> Result<(), Failure> {
        if self.is_continuable {
            return Ok(());
        }
        let message = format!(
            "the children of the provider `{}` give one answer, and take no more messages",
            self.name
        );
        Err(Failure::new(Code::UnsupportedCapability, message))
    }
}
