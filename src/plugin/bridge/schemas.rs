//! A tool's schema is sent to JavaScript once, and referred to by number after that.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

use super::{Bridge, Methods, misuse};
use crate::base::Failure;
use crate::llm::ToolSchema;
use crate::plugin::port::{Export, Inbound};

const FORGET: Export = Export("dsh/schemas.js", "forget");
const FIRST_SWEEP: usize = 256;

#[derive(Default)]
pub(super) struct Schemas(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_address: HashMap<usize, u32>,
    by_number: HashMap<u32, Arc<ToolSchema>>,
    last: u32,
    kept_at_sweep: usize,
}

/// A schema as JavaScript gives it back.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a tool needs a name, and parameters in JSON Schema")]
pub(super) enum GivenSchema {
    Known(u32),
    New(Arc<ToolSchema>),
}

impl Table {
    /// Forgets the schemas that nothing else holds, such as those of children that have ended.
    fn sweep(&mut self) -> Vec<u32> {
        let unused = self.by_number.extract_if(|_, schema| Arc::strong_count(schema) == 1);
        let unused = unused.map(|(number, _)| number).collect();
        self.by_address.retain(|_, number| self.by_number.contains_key(number));
        self.kept_at_sweep = self.by_number.len();
        unused
    }
}

impl Bridge {
    pub(super) fn show_schemas<'a>(
        &self,
        schemas: impl IntoIterator<Item = &'a Arc<ToolSchema>>,
    ) -> Vec<u32> {
        let table = &mut *self.schemas.0.lock();
        if table.by_number.len() > FIRST_SWEEP + 2 * table.kept_at_sweep {
            self.port.defer(Inbound::notice(FORGET, &table.sweep(), None));
        }
        let number = |schema: &Arc<ToolSchema>| {
            *table.by_address.entry(Arc::as_ptr(schema).addr()).or_insert_with(|| {
                table.last += 1;
                table.by_number.insert(table.last, schema.clone());
                table.last
            })
        };
        schemas.into_iter().map(number).collect()
    }

    pub(super) fn schema(&self, given: GivenSchema) -> Result<Arc<ToolSchema>, Failure> {
        match given {
            GivenSchema::New(schema) => Ok(schema),
            GivenSchema::Known(number) => self
                .schemas
                .0
                .lock()
                .by_number
                .get(&number)
                .cloned()
                .ok_or_else(|| misuse("that tool is gone")),
        }
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("schema.get", |bridge, number| bridge.schema(GivenSchema::Known(number)));
}
