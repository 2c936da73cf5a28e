//! The kinds of failure. Logs, plugins and clients see each as its name in upper snake case.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[serde(from = "String", into = "String")]
pub(crate) enum Code {
    // A request to a model
    Auth,
    ContentFilter,
    ContextWindowExceeded,
    EmptyResponse,
    InvalidCredential,
    InvalidRequest,
    InvalidResponse,
    MalformedResponse,
    MaxTokens,
    MissingCredential,
    NoAdapter,
    /// The provider is down, or asks for a wait, for longer than `retryPolicy` allows.
    ProviderUnavailable,
    Quota,
    RateLimit,
    Server,
    StreamClosed,
    Timeout,
    Transport,
    UnknownModel,
    UnsupportedReasoningEffort,

    // Files
    FsAmbiguousEdit,
    FsEditNotFound,
    FsIoError,
    FsNotDirectory,
    FsNotFound,
    FsNotObserved,
    FsNotRegularFile,
    FsNotText,
    FsPermissionDenied,
    FsSandboxDenied,
    FsStaleVersion,
    FsTooLarge,

    // Images and attachments
    AttachmentNotFound,
    AttachmentWriteFailed,
    ImageTooLarge,
    ImageTypeMismatch,
    InvalidAttachmentRef,
    InvalidImage,
    InvalidImageBase64,
    UnsupportedImageType,

    // The web
    WebBlockedUrl,
    WebFetchTimeout,
    WebInvalidUrl,
    WebProviderAmbiguous,
    WebProviderConfiguredMissing,
    WebProviderCredentialMissing,
    WebProviderError,
    WebProviderUnavailable,
    WebRedirectBlocked,
    WebUnsupportedContentType,

    // Language servers
    LspConflict,
    LspInvalidProvider,
    LspMalformedResponse,
    LspServerFailed,
    LspUnavailable,
    LspUnsupportedOperation,

    // Goals, plans and questions
    /// The user closed the questions unanswered.
    AskCancelled,
    EmptyQuestions,
    GoalAlreadyExists,
    GoalInvalidEdit,
    GoalInvalidMaxRounds,
    GoalInvalidObjective,
    GoalInvalidTransition,
    GoalNotFound,
    GoalStaleRevision,
    GoalToolAuthorityRequired,
    GoalToolBlockThreshold,
    GoalToolInvalidUpdate,
    NotAsked,
    NotInPlanMode,
    PlanNotApproved,

    // Children and workflows
    /// The branch, its check or its worktrees are unusable, which is no child's fault.
    BranchFailed,
    /// A check, a scope or a conflict turned a child's work down for the last time.
    CheckFailed,
    ChildTimeout,
    DelegatedCaller,
    MaxSteps,
    DuplicateChild,
    DuplicateProvider,
    InvalidChildId,
    InvalidPreset,
    MaxDepth,
    /// The run has a limit on its cost, and the model has no price.
    NoPrice,
    NoProvider,
    OverBudget,
    RepeatedCalls,
    SchemaViolation,
    ScriptParse,
    UnknownAgent,
    UnsupportedCapability,
    WorkflowFailed,
    WorktreeFailed,

    // Searching and reading sessions
    SessionQueryCorruptSession,
    SessionQueryEventNotFound,
    SessionQueryInvalidCursor,
    SessionQueryInvalidFilter,
    SessionQueryInvalidLimit,
    SessionQueryInvalidQuery,
    SessionQueryInvalidWindow,
    SessionQuerySearchDisabled,
    SessionQuerySessionNotFound,
    SessionQueryToolUnauthorized,

    // Terminals
    DuplicateBackend,
    DuplicateName,
    ForeignSession,
    NoBackend,
    NoSession,
    SendActive,
    TerminalFailed,

    // Tool calls
    ApprovalDenied,
    #[strum(serialize = "CODE_RUN_FAILED")]
    ProgramFailed,
    Denied,
    InvalidArgs,
    JobLimit,
    JobNotFound,
    McpError,
    McpToolError,
    McpUnavailable,
    NoJobs,
    SandboxUnavailable,
    ShellFailed,
    SkillUnavailable,
    ToolNotStarted,
    ToolOutcomeUnknown,
    ToolTimeout,
    UnknownTool,

    // Turns, plugins and storage
    Aborted,
    Blocked,
    CommandRefused,
    CompactionFailed,
    /// qdsh panicked.
    Internal,
    InvalidCwd,
    /// The machine ran out of open files, processes, memory or disk space.
    MachineLimit,
    NoService,
    /// The plugin thread is dead, and no guard can answer any more.
    PluginsStopped,
    PluginError,
    /// The log cannot be written.
    Storage,
    UnknownVariable,

    /// A plugin's own code, or `HTTP_<status>` for a status that has no kind above.
    #[strum(default)]
    Other(String),
}

impl Code {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Other(name) => name,
            known => known.into(),
        }
    }
}

impl From<String> for Code {
    fn from(name: String) -> Self {
        name.parse().unwrap_or(Self::Other(name))
    }
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.as_str().to_owned()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_keeps_its_spelling_in_json() {
        for (name, code) in [
            ("FS_IO_ERROR", Code::FsIoError),
            ("INVALID_IMAGE_BASE64", Code::InvalidImageBase64),
            ("MY_own", Code::Other("MY_own".to_owned())),
        ] {
            assert_eq!(serde_json::to_value(&code).unwrap(), name);
            assert_eq!(serde_json::from_value::<Code>(name.into()).unwrap(), code);
        }
    }
}
