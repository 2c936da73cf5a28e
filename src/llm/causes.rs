//! Tells the cause of a provider's error from its status and its wording, since providers agree on neither.

use std::sync::LazyLock;

use regex::RegexSet;

use crate::base::Code;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Says {
    WrongKey,
    NoFunds,
    /// OpenRouter reserves credit for each request in flight, and gives it back afterwards.
    FundsReserved,
    NoModel,
    Filtered,
    Throttled,
    Overflow,
    Invalid,
}

/// Patterns for lower-case text. A space also matches an underscore, so that they cover error codes.
const WORDINGS: &[(Says, &[&str])] = &[
    (
        Says::WrongKey,
        &[
            "(invalid|incorrect|valid) (x-)?api[- ]?key",
            "api key (is )?(not valid|invalid|expired|not found)",
            "(missing|invalid) authorization header",
            "authentication error",
            // LiteLLM without a database says this of any key but its master key.
            "no db connection",
        ],
    ),
    (
        Says::NoFunds,
        &[
            "insufficient (quota|balance|credit)",
            "credit balance",
            "spend(ing)? (limit|cap)",
            "reached your (specified )?([a-z]+ )?api usage limits",
            "usage (limit reached|not included)",
            "billing (hard limit|not active|error)",
            "exceeded current quota error",
            "budget exceeded",
            "arrearage",
            "requestsperday",
            "too many tokens per day",
            "余额不足",
        ],
    ),
    (Says::FundsReserved, &["in[-_]flight (budget|requests)"]),
    (
        Says::NoModel,
        &[
            "model (not exist|not found|decommissioned)",
            "(unknown|invalid) model([^-_a-z ]| name| id|$)",
            "not a valid model id",
            r#"model ?/? ?[`'"][^`'"]+[`'"] (does not exist|(is |was )?not found)"#,
            "the model [!-~]+ does not exist",
            "models/[!-~]+ is not found",
            "not found error.* model: ",
            "not found the model",
            "no endpoints found for [!-~]+/",
            "model identifier is invalid",
            "with on-demand throughput isn",
            "model version has reached the end of its life",
            "model is not supported when using",
            "supported api model names",
            "deploymentnotfound",
            "模型不存在",
        ],
    ),
    (
        Says::Filtered,
        &[
            "content exists risk",
            "content (filter|policy violation|management policy)",
            "requires moderation",
            "data ?inspection ?failed",
            "flagged as potentially violating",
            "considered high risk",
            "unsafe or sensitive content",
        ],
    ),
    (Says::Throttled, &["rate limit", "too many requests", "throttling", "resource exhausted"]),
    (
        Says::Overflow,
        &[
            "context ?(length|window|size|limit)",
            "(prompt|input) (is )?too long",
            "prompt exceeds max length",
            "maximum (prompt|model|allowed input) length",
            "(input|prompt) token count.* exceeds",
            "reduce the length of the messages",
            "range of input length should be",
            "exceeded model token limit",
            "token limit exceeded",
            "too many (input )?tokens",
            "`max new tokens` must be <=",
            "request too large",
            "body exceeds [0-9]+ bytes",
        ],
    ),
    (Says::Invalid, &["invalid (request|argument)", "validationexception"]),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    // Inside a class, the replacement is a nested class, which means the same.
    let patterns = WORDINGS.iter().map(|(_, patterns)| patterns.join("|").replace(' ', "[ _]"));
    RegexSet::new(patterns).expect("valid patterns")
});

/// `words` are the error's codes and text. `status` is `None` for an error inside a stream that states none.
pub(super) fn code_of(status: Option<u16>, words: &str) -> Code {
    let found = PATTERNS.matches(&words.to_lowercase());
    let says = |what| found.iter().any(|index| WORDINGS[index].0 == what);
    // A gateway's 5xx may quote the trouble that it has with its own keys and models, which passes.
    let is_ours = status.is_none_or(|status| status < 500);
    match status {
        Some(401) => Code::Auth,
        Some(402) if says(Says::FundsReserved) => Code::RateLimit,
        Some(402) => Code::Quota,
        _ if says(Says::NoFunds) => Code::Quota,
        Some(429) => Code::RateLimit,
        Some(413) => Code::ContextWindowExceeded,
        _ if is_ours && says(Says::NoModel) => Code::UnknownModel,
        _ if is_ours && says(Says::Filtered) => Code::ContentFilter,
        Some(403) => Code::Auth,
        _ if is_ours && says(Says::WrongKey) => Code::Auth,
        None if says(Says::Throttled) => Code::RateLimit,
        _ if says(Says::Overflow) && !says(Says::Throttled) => Code::ContextWindowExceeded,
        Some(400 | 422) => Code::InvalidRequest,
        Some(408) => Code::Timeout,
        None if says(Says::Invalid) => Code::InvalidRequest,
        // Bedrock answers 424 when the model behind it fails.
        None | Some(424 | 500..) => Code::Server,
        Some(other) => Code::Other(format!("HTTP_{other}")),
    }
}
