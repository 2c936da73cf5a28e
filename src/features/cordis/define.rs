//! `cordis_define`: stores a version of a plugin, and runs none of it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::registry::{Package, Registry};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::services::session_thread::Request;

/// The user has to read it.
const MAX_CODE_BYTES: usize = 64 << 10;
const MAX_PACKAGES: usize = 200;

const DESCRIPTION: &str =
    "Store a version (a package) of a plugin that extends this session with a tool, a guard or a listener. \
Nothing runs until cordis_run. Look up services and events with cordis_inspect_query first. \
code.host is the body of an async function, in plain JavaScript, that returns the plugin:
return { apply(ctx) { ctx.tools.guard(exec => exec.name === 'write' ? 'the reason to deny it' : undefined) } }
To change a plugin, define a new package under its id. A user may refer to a plugin as @id.";

pub(super) fn add_tool(scope: &Scope) {
    scope.add_tool("cordis_define", DESCRIPTION, Define);
}

struct Define;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    plugin: Target,
    name: String,
    /// One sentence for the user.
    purpose: String,
    code: Halves,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Target {
    kind: Kind,
    /// For a new plugin: 3 to 6 lowercase letters, to which a number is added.
    id_prefix: Option<String>,
    /// For an existing one.
    plugin_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    New,
    Existing,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Halves {
    host: Option<String>,
    /// Browser code, which is not loaded here.
    client: Option<String>,
}

impl Native for Define {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const RETURNS: Option<&str> = Some("{ pluginId: string; packageId: string }");
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(
        &self,
        Args { plugin, name, purpose, code }: Args,
        call: &Arc<Call>,
    ) -> Result<Output, ToolError> {
        let registry = Registry::of(&call.agent)?;
        let (name, purpose) = (name.trim().to_owned(), purpose.trim().to_owned());
        if name.is_empty() || purpose.is_empty() {
            return Err(ToolError::invalid("a package needs a name and a purpose"));
        }
        let client = code.client.filter(|client| !client.trim().is_empty());
        let host = code.host.filter(|host| !host.trim().is_empty()).map(|host| host.replace("\r\n", "\n"));
        let host =
            host.ok_or_else(|| ToolError::invalid("code.host is needed; qdsh does not load a browser half"))?;
        if name.len() + purpose.len() + host.len() + client.as_ref().map_or(0, String::len) > MAX_CODE_BYTES {
            return Err(ToolError::invalid(format!("a package is at most {} KiB", MAX_CODE_BYTES >> 10)));
        }
        check_readable(&host)?;
        let thread = registry.thread(&call.agent)?;
        thread
            .ask(Request::Check { code: &host })
            .await
            .map_err(|failure| ToolError::invalid(failure.message))?;

        let mut state = registry.state.lock();
        if state.plugins.values().map(|plugin| plugin.packages.len()).sum::<usize>() >= MAX_PACKAGES {
            return Err(ToolError::invalid(format!(
                "a session holds at most {MAX_PACKAGES} packages; remove a plugin with cordis_undefine"
            )));
        }
        let plugin_id = match (plugin.kind, plugin.id_prefix, plugin.plugin_id) {
            (Kind::New, Some(prefix), None) if is_prefix(&prefix) => {
                state.plugin_count += 1;
                let id = format!("{prefix}-{}", state.plugin_count);
                state.plugins.insert(id.clone(), Default::default());
                id
            }
            (Kind::Existing, None, Some(id)) => id,
            _ => {
                return Err(ToolError::invalid(
                    "plugin is { kind: \"new\", idPrefix } with 3 to 6 lowercase letters, or { kind: \"existing\", pluginId }",
                ));
            }
        };
        let package_id = format!("pkg-{}", state.package_count + 1);
        let value = json!({
            "pluginId": plugin_id, "packageId": package_id, "name": name, "purpose": purpose,
            "hasHostHalf": true, "hasClientHalf": client.is_some(),
        });
        let note = if client.is_some() { " Its browser half will not be loaded." } else { "" };
        let package = Arc::new(Package { name, purpose, host, client });
        state.plugin(&plugin_id)?.packages.insert(package_id.clone(), package);
        state.package_count += 1;
        let text =
            format!("Stored pluginId {plugin_id}, packageId {package_id}. cordis_run starts it.{note}");
        Ok(Output { value: Some(value), ..text.into() })
    }
}

fn is_prefix(prefix: &str) -> bool {
    (3..=6).contains(&prefix.len()) && prefix.bytes().all(|letter| letter.is_ascii_lowercase())
}

/// Refuses the characters that end a comment unseen or reorder a line, since the user approves what they read.
fn check_readable(code: &str) -> Result<(), ToolError> {
    let misleads = |c: &char| {
        (c.is_control() && *c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let found =
        code.split('\n').zip(1..).find_map(|(line, number)| Some((line.chars().find(misleads)?, number)));
    found.map_or(Ok(()), |(c, line): (char, usize)| {
        let escape = format!("\\u{:04x}", c as u32);
        Err(ToolError::invalid(format!(
            "line {line} of code.host has an invisible character; write it as {escape}"
        )))
    })
}
