//! The JSON Schema of a patch, for editors and for looking keys up.

use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::Composed;
use crate::config::{Row, current_name};
use crate::features::ROWS;

impl Composed {
    /// An entry's `config` gets a native row's schema if the entry has that row's name, or its id in this composition.
    pub(crate) fn schema(&self) -> Value {
        let (mut generator, rows) = (SchemaGenerator::default(), Row::walk(&self.rows));
        let (mut configs, mut cases) = (Vec::new(), Vec::new());
        for kind in ROWS {
            let mut config = (kind.schema)(&mut generator).to_value();
            for key in kind.unused {
                config["properties"][key] =
                    json!({ "deprecated": true, "description": "Has no effect in qdsh." });
            }
            let short = kind.name.trim_start_matches("@deepseek-ai/").replace('/', ".");
            let ids: Vec<_> = rows
                .iter()
                .filter(|row| current_name(&row.name) == kind.name)
                .flat_map(|row| &row.id)
                .collect();
            cases.push(json!({
                "if": { "anyOf": [
                    { "required": ["name"], "properties": { "name": { "const": kind.name } } },
                    { "required": ["id"], "properties": { "id": { "enum": ids } } },
                ] },
                "then": { "properties": {
                    "config": { "anyOf": [{ "$ref": format!("#/$defs/{short}") }, { "type": "null" }] },
                } },
            }));
            configs.push((short, config));
        }
        let mut definitions = generator.take_definitions(true);
        definitions.extend(configs);
        definitions.insert("entry".into(), entry(&cases));
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "qdsh patch",
            "description": "Any value in `config`, and `disabled`, may also be a !!js expression.",
            "type": "array",
            "items": { "$ref": "#/$defs/entry", "anyOf": [{ "required": ["id"] }, { "required": ["insert"] }, { "required": ["bundle"] }] },
            "$defs": definitions,
        })
    }
}

fn entry(cases: &[Value]) -> Value {
    let services = |description| json!({ "type": ["array", "object", "null"], "description": description });
    json!({
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "id": { "type": "string", "description": "The row to change, or the id of an inserted row." },
            "preset": { "type": "string", "description": "The preset in which `id` is looked for." },
            "bundle": { "type": "string", "description": "The bundle that `disabled` leaves out." },
            "name": { "type": "string", "description": "The row's package or file." },
            "config": { "description": "Replaces the row's whole config. For a group, its rows." },
            "disabled": { "type": ["boolean", "null"] },
            "group": { "type": "boolean" },
            "isolate": services("Services that a group's rows keep to themselves."),
            "inject": services("Services that the row needs."),
            "insert": {
                "type": "array",
                "description": "Rows to add: at the top level, or to the group that `id` names.",
                "items": { "$ref": "#/$defs/entry", "required": ["name"] },
            },
        },
        "allOf": cases,
    })
}
