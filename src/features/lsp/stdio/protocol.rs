//! The messages of the Language Server Protocol that qdsh uses, and the several shapes of their results.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::features::lsp::uri;
use crate::services::lsp::{Found, Hover, Location, Operation, Position, Range};

pub(super) fn workspace_folders(root: &Path) -> Value {
    json!([{ "uri": uri::of(root), "name": "workspace" }])
}

pub(super) fn initialize_params(root: &Path, options: &Value) -> Value {
    json!({
        // The launcher ends the server with qdsh, so the server need not watch for that.
        "processId": null,
        "clientInfo": { "name": "qdsh" },
        "rootUri": uri::of(root),
        "workspaceFolders": workspace_folders(root),
        "initializationOptions": options,
        "capabilities": {
            "general": { "positionEncodings": ["utf-16"] },
            "window": { "workDoneProgress": true },
            "workspace": {
                "workspaceFolders": true,
                "configuration": true,
                "didChangeWatchedFiles": { "dynamicRegistration": true },
            },
            "textDocument": {
                "synchronization": {},
                "publishDiagnostics": { "versionSupport": true },
                "hover": { "contentFormat": ["markdown", "plaintext"] },
                "definition": { "linkSupport": true },
                "implementation": { "linkSupport": true },
                "references": {},
            },
        },
    })
}

/// The name of an operation in its method and in the server's capabilities.
fn name(operation: Operation) -> &'static str {
    match operation {
        Operation::GoToDefinition => "definition",
        Operation::FindReferences => "references",
        Operation::GoToImplementation => "implementation",
        Operation::Hover => "hover",
    }
}

/// Fails with what the server lacks for `operation`.
pub(super) fn check_support(capabilities: &Value, operation: Operation) -> Result<(), String> {
    let (provider, sync) =
        (&capabilities[format!("{}Provider", name(operation))], &capabilities["textDocumentSync"]);
    if let Some(encoding) = capabilities["positionEncoding"].as_str().filter(|encoding| *encoding != "utf-16")
    {
        return Err(format!("counts columns in {encoding}, and qdsh needs utf-16"));
    }
    if !(matches!(sync.as_u64(), Some(1 | 2)) || sync["openClose"] == true) {
        return Err("does not support `textDocument/didOpen`".to_owned());
    }
    if !(*provider == true || provider.is_object()) {
        return Err(format!("does not support {operation}"));
    }
    Ok(())
}

/// The method and the parameters of a query.
pub(super) fn request(operation: Operation, path: &Path, position: Position) -> (String, Value) {
    let mut params = json!({ "textDocument": { "uri": uri::of(path) }, "position": position });
    if operation == Operation::FindReferences {
        params["context"] = json!({ "includeDeclaration": true });
    }
    (format!("textDocument/{}", name(operation)), params)
}

/// The reply to a request from the server. Edits are refused, like every other method that is not listed.
pub(super) fn reply(request: &Value, root: &Path, configuration: &Value) -> Value {
    let result = match request["method"].as_str().unwrap_or_default() {
        "workspace/configuration" => {
            json!(vec![configuration; request["params"]["items"].as_array().map_or(0, Vec::len)])
        }
        "workspace/workspaceFolders" => workspace_folders(root),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/showMessageRequest"
        | "window/workDoneProgress/create" => Value::Null,
        method => {
            let error = json!({ "code": -32601, "message": format!("qdsh does not support {method}") });
            return json!({ "jsonrpc": "2.0", "id": request["id"], "error": error });
        }
    };
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
}

#[derive(Deserialize)]
#[serde(
    untagged,
    rename_all_fields = "camelCase",
    expecting = "an entry is neither a Location nor a LocationLink"
)]
enum Place {
    Link { target_uri: String, target_selection_range: Range },
    Plain(Location),
}

#[derive(Deserialize)]
struct RawHover {
    contents: Contents,
    range: Option<Range>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`contents` is neither MarkupContent nor MarkedString")]
enum Contents {
    Text(String),
    Parts(Vec<Contents>),
    Block { language: Option<String>, value: String },
}

impl Contents {
    fn into_text(self) -> String {
        match self {
            Self::Text(value) | Self::Block { language: None, value } => value,
            Self::Block { language: Some(language), value } => format!("```{language}\n{value}\n```"),
            Self::Parts(parts) => parts.into_iter().map(Self::into_text).collect::<Vec<_>>().join("\n\n"),
        }
    }
}

pub(super) fn parse_result(
    operation: Operation,
    result: &Value,
    root_uri: &str,
) -> serde_json::Result<Found> {
    if operation == Operation::Hover {
        let hover = Option::<RawHover>::deserialize(result)?
            .map(|raw| Hover { contents: raw.contents.into_text().trim().to_owned(), range: raw.range });
        return Ok(Found::Hover { hover: hover.filter(|hover| !hover.contents.is_empty()) });
    }
    let entries = match result {
        Value::Null => &[][..],
        Value::Array(entries) => entries.as_slice(),
        one => std::slice::from_ref(one),
    };
    let mut locations = Vec::new();
    for entry in entries {
        locations.push(match Place::deserialize(entry)? {
            Place::Link { target_uri: uri, target_selection_range: range } => Location { uri, range },
            Place::Plain(location) => location,
        });
    }
    // A server's order depends on what it was asked before, and `--reuse` needs the same text each time.
    locations.sort();
    locations.dedup();
    Ok(Found::Locations { locations, resolved_workspace_uri: root_uri.to_owned() })
}
