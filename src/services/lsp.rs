//! The `lsp` service, which sends a query to the provider for its file's extension. The data types match dsh's
//! JSON, because plugins produce and read them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Registration, Scope, Service, ToolError};
use crate::base::Code;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Operation {
    GoToDefinition,
    FindReferences,
    GoToImplementation,
    Hover,
}

/// Both numbers start at 0, and `character` counts UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Location {
    pub uri: String,
    pub range: Range,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Hover {
    pub contents: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Query {
    pub operation: Operation,
    /// Absolute, or relative to `workspace_root`.
    pub file_path: String,
    pub position: Position,
    pub workspace_root: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum Found {
    Locations { locations: Vec<Location>, resolved_workspace_uri: String },
    Hover { hover: Option<Hover> },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Answer {
    #[serde(flatten)]
    pub found: Found,
    /// Why the result may be empty or incomplete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub agent: Option<&'a Arc<Agent>>,
    /// How long a provider may wait for its server to finish loading before it asks anyway.
    pub max_load_wait: Duration,
}

#[async_trait]
pub(crate) trait Provider: Send + Sync {
    fn id(&self) -> &str;

    fn languages(&self) -> &Languages;

    async fn query(&self, query: &Query, caller: Caller<'_>) -> Result<Answer, ToolError>;
}

/// The language id for each file extension, which is in lower case and has no dot.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, String>")]
pub(crate) struct Languages(BTreeMap<String, String>);

impl TryFrom<BTreeMap<String, String>> for Languages {
    type Error = String;

    fn try_from(written: BTreeMap<String, String>) -> Result<Self, String> {
        let mut languages = BTreeMap::new();
        for (name, language) in written {
            let extension = name.strip_prefix('.').unwrap_or(&name).to_lowercase();
            if extension.is_empty() || extension.contains(['.', '/', '\\', '*']) {
                return Err(format!(
                    "`{name}` is not a file extension; write the last one alone, as in `.ts`"
                ));
            }
            if language.trim().is_empty() {
                return Err(format!("`{name}` has no language id"));
            }
            if languages.insert(extension, language).is_some() {
                return Err(format!("`{name}` is listed twice; letter case and the dot make no difference"));
            }
        }
        if languages.is_empty() {
            return Err("list at least one file extension, as in `.py: python`".to_owned());
        }
        Ok(Self(languages))
    }
}

impl Languages {
    pub(crate) fn of(&self, path: &Path) -> Option<&str> {
        self.0.get(&path.extension()?.to_str()?.to_lowercase()).map(String::as_str)
    }
}

#[derive(Default)]
pub(crate) struct Lsp {
    /// Each is owned by the scope that registered it.
    providers: Mutex<Vec<Weak<dyn Provider>>>,
}

impl Service for Lsp {
    const NAME: &'static str = "lsp";
}

impl Lsp {
    fn providers(&self) -> Vec<Arc<dyn Provider>> {
        self.providers.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Fails if another provider has the same id or one of the same extensions.
    pub(crate) fn register(
        &self,
        scope: &Scope,
        provider: Arc<dyn Provider>,
    ) -> Result<Registration, ToolError> {
        let id = provider.id();
        if id.trim().is_empty() {
            return Err(ToolError::new(Code::LspInvalidProvider, "a language server needs a name"));
        }
        for other in self.providers() {
            let shared = provider.languages().0.keys().find(|key| other.languages().0.contains_key(*key));
            let conflict = match shared {
                _ if other.id() == id => format!("two language servers are named `{id}`; rename one"),
                Some(extension) => format!(
                    "the language servers `{}` and `{id}` both take `.{extension}` files; remove it from one",
                    other.id()
                ),
                None => continue,
            };
            return Err(ToolError::new(Code::LspConflict, conflict));
        }
        let listed = Arc::downgrade(&provider);
        let mut providers = self.providers.lock();
        providers.retain(|known| known.strong_count() > 0);
        providers.push(listed);
        Ok(scope.add(provider))
    }

    pub(crate) fn provider_for(&self, file_path: &str) -> Result<Arc<dyn Provider>, ToolError> {
        let (providers, path) = (self.providers(), Path::new(file_path));
        providers.iter().find(|provider| provider.languages().of(path).is_some()).cloned().ok_or_else(|| {
            let extensions = providers.iter().flat_map(|provider| provider.languages().0.keys());
            let known = match extensions.map(|extension| format!(".{extension}")).collect::<Vec<_>>() {
                known if known.is_empty() => "none is configured".to_owned(),
                known => format!("there are servers for {}", known.join(" ")),
            };
            let name = path.file_name().unwrap_or(path.as_os_str()).display();
            ToolError::new(Code::LspUnavailable, format!("no language server takes \"{name}\"; {known}"))
        })
    }
}
