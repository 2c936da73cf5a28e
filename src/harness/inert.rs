//! Inert rows: rows of dsh's that qdsh accepts but that do nothing here, with the reason for each.

use crate::config::{Row, current_name};
use crate::features::{ROWS, RowKind};

const BUILT_IN: &str = "qdsh has this built in";
const APP_ONLY: &str = "only dsh's own apps use it";
const BY_SCHEDULE: &str = "the row `schedule` adds its tools";
const NOTHING_SENT: &str = "qdsh sends nothing but model requests";

/// Package names after `@deepseek-ai/`. A name that ends in `-` or `/` is a prefix.
const INERT: &[(&str, &[&str])] = &[
    (
        BUILT_IN,
        &[
            "cordis-plugin-timer",
            "dsh-acp",
            "dsh-acp-app",
            "dsh-agent",
            "dsh-attachment-local",
            "dsh-commands",
            "dsh-cordis-host-runner",
            "dsh-credentials-local",
            "dsh-headless",
            "dsh-headless/",
            "dsh-llm",
            "dsh-llm-retry",
            "dsh-sandbox-local",
            "dsh-sdk-app",
            "dsh-sdk-jsonrpc-server",
            "dsh-session",
            "dsh-session-checkpoint-policy",
            "dsh-session-persistence-jsonl",
            "dsh-session-projection",
            "dsh-settings",
            "dsh-settings-file",
            "dsh-shell-env",
            "dsh-skill",
            "dsh-storage",
            "dsh-storage-domain",
            "dsh-storage-json",
            "dsh-subprocess-local",
            "dsh-token-meter",
            "dsh-tool-call-timeout-policy",
            "dsh-tool-cordis/",
            "dsh-user-questions",
            "dsh-working-directory",
        ],
    ),
    (
        APP_ONLY,
        &[
            "cordis-plugin-hmr",
            "dsh-api-",
            "dsh-skill-office",
            "dsh-authorization",
            "dsh-client-",
            "dsh-command-feedback",
            "dsh-config-editor",
            "dsh-cordis-client-runner",
            "dsh-deepseek-account-platform",
            "dsh-experimental-api-",
            "dsh-experimental-client-",
            "dsh-file-reference-local",
            "dsh-harness-dev-context",
            "dsh-hmr",
            "dsh-host-",
            "dsh-llm-deepseek-account",
            "dsh-message-feedback",
            "dsh-office-to-pdf",
            "dsh-plugin-manager",
            "dsh-plugin-manager/",
            "dsh-plugin-market",
            "dsh-session-log-export",
            "dsh-session-projection-cache",
            "dsh-session-reference",
            "dsh-session-stats",
            "dsh-session-title",
            "dsh-session-turn-outline",
            "dsh-skill-badge",
            "dsh-storage-",
            "dsh-typert-",
            "dsh-web-app",
            "dsh-web-app/",
            "dsh-workspace",
            "dsh-workspace-changes",
        ],
    ),
    (BY_SCHEDULE, &["dsh-tool-schedule"]),
    (
        NOTHING_SENT,
        &[
            "dsh-deepseek-llm-api-extensions",
            "dsh-otel",
            "dsh-plugin-package-inventory-deepseek",
            "dsh-session-log-deepseek",
            "dsh-session-telemetry-otel",
            "dsh-session-title-",
        ],
    ),
];

/// The built-in feature that the row names.
pub(super) fn native_kind(row: &Row) -> Option<&'static RowKind> {
    ROWS.iter().find(|kind| kind.name == current_name(&row.name))
}

/// A prefix in the table may cover a built-in feature, which is not inert.
pub(super) fn why_inert(row: &Row) -> Option<&'static str> {
    let name = row.name.strip_prefix("@deepseek-ai/").filter(|_| native_kind(row).is_none())?;
    let covers =
        |known: &&str| if known.ends_with(['-', '/']) { name.starts_with(known) } else { name == *known };
    INERT.iter().find(|(_, names)| names.iter().any(covers)).map(|(reason, _)| *reason)
}

/// Whether the row's feature is built into qdsh. Configuring or disabling it has no effect, which merits a warning.
pub(super) fn is_built_in(row: &Row) -> bool {
    why_inert(row) == Some(BUILT_IN)
}
