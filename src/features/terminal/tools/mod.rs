//! The six `terminal_*` tools.

mod manage;
mod result;
mod send;

use schemars::JsonSchema;
use serde::Deserialize;

use self::manage::{Close, List, Open, Read, Signal};
use self::result::Limit;
use self::send::SendText;
use crate::features::{Feature, Mount};

/// Enough for an id and the markers.
const MIN_RESULT_BYTES: usize = 64;

const OPEN: &str = "Start a shell on a terminal that lasts between calls. Use it only for programs that need input or \
    a terminal, such as a REPL, a debugger or an installer's questions, and close it afterwards.";
const SEND: &str = "Type text and Enter into a terminal, and get the output that is new. It returns when the program \
    wants input (stdin_read), is silent for a while (inferred_idle) or takes long (timeout); after the last two it \
    may still be running. To wait further, send empty text with submit false.";
const READ: &str = "Read a terminal's earlier output, without typing.";
const SIGNAL: &str = "Send a signal to the program in a terminal's foreground. SIGINT is Ctrl-C.";
const CLOSE: &str = "Close a terminal, and end all that runs in it.";
const LIST: &str = "List your terminals.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct TerminalTools {
    enable_run_in_background: Option<bool>,
    /// The most that one result holds, with its markers; 256 KiB by default.
    max_result_bytes: Option<usize>,
}

impl Feature for TerminalTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-terminal";
    const INJECTS: &'static [&'static str] = &["terminals"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let (scope, limit) = (at.scope, Limit(self.max_result_bytes.unwrap_or(256 << 10)));
        anyhow::ensure!(limit.0 >= MIN_RESULT_BYTES, "`maxResultBytes` must be at least {MIN_RESULT_BYTES}");
        let background = self.enable_run_in_background != Some(false);
        scope.add_tool("terminal_open", OPEN, Open { scope: scope.clone(), limit });
        scope.add_tool("terminal_send", SEND, SendText { background, limit });
        scope.add_tool("terminal_read", READ, Read(limit));
        scope.add_tool("terminal_signal", SIGNAL, Signal);
        scope.add_tool("terminal_close", CLOSE, Close);
        scope.add_tool("terminal_list", LIST, List(limit));
        Ok(())
    }
}
