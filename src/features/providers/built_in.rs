//! A provider of the catalogue that no settings name. It is built when it is first used.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;

use super::Services;
use super::catalog::Row;
use super::profile::ProviderConfig;
use crate::base::Failure;
use crate::llm::{Adapter, Endpoint, ModelInfo, Provider, Reply, Request, RetryPolicy, Route, Sink};

struct BuiltIn {
    row: &'static Row,
    services: Services,
    endpoint: OnceLock<Box<Endpoint>>,
}

pub(super) fn provider(row: &'static Row, services: &Services) -> Provider {
    let adapter = BuiltIn { row, services: services.clone(), endpoint: OnceLock::new() };
    let mut provider = Provider::new(row.name, Arc::new(adapter), RetryPolicy::default());
    provider.is_implicit = true;
    provider.is_gateway = ProviderConfig::default().is_gateway(row.name);
    provider
}

impl BuiltIn {
    fn endpoint(&self) -> &Endpoint {
        self.endpoint.get_or_init(|| {
            let endpoint = ProviderConfig::default().endpoint(self.row.name, &self.services);
            Box::new(endpoint.expect("a row of the catalogue needs no settings"))
        })
    }
}

#[async_trait]
impl Adapter for BuiltIn {
    async fn generate(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        self.endpoint().generate(request, sink).await
    }

    fn check(&self, route: &Route) -> Result<(), Failure> {
        // With such a route only the key can be at fault, so a picker can ask every provider and build none.
        let is_plain = route.reasoning_effort.is_none() && !route.model.trim().is_empty();
        match self.row.key.filter(|_| is_plain && self.row.platform().is_none()) {
            Some(variable) => self.services.key(variable).resolve().map(drop),
            None => self.endpoint().check(route),
        }
    }

    fn key_name(&self) -> Option<String> {
        self.endpoint().key_name()
    }

    fn as_endpoint(&self) -> Option<&Endpoint> {
        Some(self.endpoint())
    }

    fn models(&self) -> Vec<ModelInfo> {
        self.endpoint().models()
    }

    fn model(&self, model: &str) -> ModelInfo {
        self.endpoint().model(model)
    }
}
