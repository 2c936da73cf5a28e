//! The ids in dsh's bundles that qdsh's bundle leaves out. A patch written for dsh may refer to one;
//! the row is then added to the composition and handled like any other.

use super::Node;

/// Ids whose package is `dsh-` and the id.
const SAME_NAME: &str = "acp agent api-remotes attachment-local authorization client-hmr client-runtime command-feedback commands \
    config-editor cordis-client-runner cordis-host-runner deepseek-llm-api-extensions file-reference-local \
    harness-dev-context hmr llm llm-deepseek-account llm-retry message-feedback office-to-pdf otel plugin-manager \
    plugin-market plugin-package-inventory-deepseek schedule sdk-jsonrpc-server session session-checkpoint-policy \
    session-log-deepseek session-persistence-jsonl session-projection session-projection-cache \
    session-query-sqlite session-reference session-stats session-telemetry-otel session-title session-turn-outline \
    settings shell-env skill skill-badge skill-office storage storage-domain storage-json token-meter \
    tool-str-replace-editor tool-working-directory typert-loader user-questions working-directory workspace workspace-changes \
    web-deepseek-api";

const OTHER_NAME: &[(&str, &str)] = &[
    ("account-controller", "dsh-api-account-controller"),
    ("acp-app-startup", "dsh-acp-app"),
    ("api-gateway", "dsh-host-apiproxy"),
    ("connection", "dsh-client-connection"),
    ("cordis-inspect-providers", "dsh-tool-cordis/host"),
    ("credentials", "dsh-credentials-local"),
    ("deepseek-account", "dsh-deepseek-account-platform"),
    ("desktop-product-telemetry", "dsh-host-product-telemetry-otel"),
    ("directory-picker", "dsh-host-directory-picker-auto"),
    ("file-upload", "dsh-client-file-upload"),
    ("headless-runner", "dsh-headless"),
    ("headless-startup", "dsh-headless/startup"),
    ("job-controller", "dsh-api-job-controller"),
    ("locale", "dsh-client-locale"),
    ("modules", "dsh-client-modules"),
    ("open-in-app", "dsh-host-open-in-app"),
    ("plugin-inventory", "dsh-host-plugin-inventory"),
    ("product-analytics", "dsh-client-product-analytics"),
    ("remote-access", "dsh-api-remote-access"),
    ("resources", "dsh-client-resources"),
    ("sandbox", "dsh-sandbox-local"),
    ("sdk-app-startup", "dsh-sdk-app"),
    ("session-controller", "dsh-api-session-controller"),
    ("session-log-download", "dsh-session-log-export"),
    ("session-title-llm", "dsh-session-title-first-prompt-llm"),
    ("settings-controller", "dsh-api-settings-controller"),
    ("shortcuts", "dsh-client-shortcuts"),
    ("subprocess", "dsh-subprocess-local"),
    ("terminal-controller", "dsh-api-terminal-controller"),
    ("timeout-policy", "dsh-tool-call-timeout-policy"),
    ("timer", "cordis-plugin-timer"),
    ("tool-plugin-manager", "dsh-plugin-manager/tools"),
    ("tool-subagent-list-agents", "dsh-tool-subagent-control/list-agents"),
    ("typert", "dsh-typert-registry"),
    ("typert-gateway", "dsh-api-gateway"),
    ("web-runtime", "dsh-web-app"),
    ("web-startup", "dsh-web-app/startup"),
    ("webserver", "dsh-host-webserver"),
    ("workspace-controller", "dsh-api-workspace-controller"),
    ("workspace-dependencies", "dsh-tool-workspace-dependencies"),
    ("workspace-files", "dsh-api-workspace-files"),
];

/// dsh's web bundle declares its presets with these rows. Here one exists only once a patch gives its config.
const PRESETS: &str = "preset-cordis preset-minimal preset-ptc preset-standard";

/// The ids in qdsh's base that the base of some release of dsh, or of qdsh, does not have.
const NOT_IN_EVERY_BASE: &str = "agent-presets mcp-resources present ptc-runtime pwsh-sandbox \
    subagent-model-selection-settings tool-ask-user tool-pwsh tool-ralph tool-subagent-report web-fetch-http";

fn lists(ids: &str, id: &str) -> bool {
    ids.split_whitespace().any(|known| known == id)
}

pub(super) fn is_missing_from_a_base(id: &str) -> bool {
    lists(NOT_IN_EVERY_BASE, id)
}

/// The name of the row that has this id in dsh, for the patch `entry`.
pub(super) fn name_in_dsh(id: &str, entry: &Node) -> Option<String> {
    let package = if id.starts_with("ui-") {
        format!("dsh-client-{id}")
    } else if lists(PRESETS, id) && entry.get("config").is_some() {
        "dsh-agent-preset".to_owned()
    } else if lists(SAME_NAME, id) {
        format!("dsh-{id}")
    } else {
        OTHER_NAME.iter().find(|(known, _)| *known == id)?.1.to_owned()
    };
    Some(format!("@deepseek-ai/{package}"))
}

pub(super) fn ids_in_dsh() -> impl Iterator<Item = &'static str> {
    SAME_NAME.split_whitespace().chain(OTHER_NAME.iter().map(|(id, _)| *id))
}
