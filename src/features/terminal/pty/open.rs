//! Starts an interactive shell, and waits for its first prompt.

use std::ffi::OsString;
use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::PROMPT;
use super::screen::Screen;
use super::session::PtySession;
use crate::agent::ToolError;
use crate::base::Code;
use crate::base::os::{SYSTEM, System};
use crate::features::terminal::backend::Terminal;
use crate::sandbox::Launch;
use crate::services::shell::{Dialect, cannot_run};
use crate::services::terminals::{Backend, Input, Opening, Session, WaitReason};

/// A command's environment has these so that no program asks a question. In a terminal, it can be answered.
const SILENCING_ENV: [&str; 4] =
    ["DEBIAN_FRONTEND", "GH_PROMPT_DISABLED", "GIT_TERMINAL_PROMPT", "PIP_NO_INPUT"];

/// After one of these, PowerShell takes no further options.
const PWSH_FINAL_OPTIONS: [&str; 7] = ["-c", "-command", "-e", "-ec", "-encodedcommand", "-f", "-file"];

#[async_trait]
impl Backend for Terminal {
    fn kind(&self) -> &str {
        self.name()
    }

    async fn open(&self, opening: Opening<'_>) -> Result<(Arc<dyn Session>, String), ToolError> {
        let Opening { id, owner, cwd, policy, .. } = opening;
        let mut launch =
            Launch { cwd, args: self.arguments(), ..self.launch(owner, policy).map_err(cannot_run)? };
        adapt_environment(&mut launch.env, owner.id(), id);
        let pty = launch.spawn_on_pty(self.size()).map_err(cannot_run)?;
        let screen = Screen::new(self.size(), self.bounds());
        let session =
            PtySession::start(pty, screen, self.timing(), owner.host()).await.map_err(cannot_run)?;

        let first = session.send(Input::default(), CancellationToken::new()).await?;
        let cause = match first.wait_reason {
            WaitReason::StdinRead | WaitReason::InferredIdle => {
                return Ok((Arc::new(session), first.viewport));
            }
            WaitReason::Timeout => format!("was not ready within {}ms", self.timing().timeout.as_millis()),
            WaitReason::SessionExit => format!("{} as it started", first.session_status),
        };
        let message = format!("the terminal's shell {cause}\n{}", first.viewport);
        Err(ToolError::new(Code::TerminalFailed, message.trim_end()))
    }
}

impl Terminal {
    fn arguments(&self) -> Vec<OsString> {
        let mut args: Vec<&str> = match self.dialect() {
            _ if !self.shell_args.is_empty() => self.shell_args.iter().map(String::as_str).collect(),
            Dialect::Bash => vec!["--noprofile", "--norc", "-i"],
            Dialect::Pwsh => vec!["-NoLogo", "-NoProfile", "-ExecutionPolicy", "RemoteSigned"],
        };
        // PSReadLine redraws the line at each key, and keeps what is typed in the user's history.
        let set_up =
            format!("Remove-Module PSReadLine -ErrorAction Ignore; function prompt {{ '{PROMPT}' }}");
        let is_final = |arg: &&str| PWSH_FINAL_OPTIONS.contains(&&*arg.to_ascii_lowercase());
        if self.dialect() == Dialect::Pwsh && !args.iter().any(is_final) {
            args.extend(["-NoExit", "-Command", set_up.as_str()]);
        }
        args.into_iter().map(OsString::from).collect()
    }
}

fn adapt_environment(env: &mut Vec<(OsString, OsString)>, agent_id: &str, terminal_id: &str) {
    env.retain(|(name, _)| !SILENCING_ENV.iter().any(|silencing| name == silencing));
    // With no locale, line editors take the bytes of other scripts for keys.
    if !env.iter().any(|(name, value)| name == "LANG" && !value.is_empty()) {
        let locale = if SYSTEM == System::MacOs { "en_US.UTF-8" } else { "C.UTF-8" };
        env.push(("LANG".into(), locale.into()));
    }
    // With completion, a tab in a here-document would turn into the name of a file.
    let before_prompt = format!("PS1='{PROMPT}'; bind 'set disable-completion on' 2>/dev/null");
    let added = [
        ("PS1", PROMPT),
        ("PROMPT_COMMAND", before_prompt.as_str()),
        // What a model types stays out of the user's history.
        ("HISTFILE", ""),
        ("NODE_REPL_HISTORY", ""),
        ("BASH_SILENCE_DEPRECATION_WARNING", "1"),
        // Python's newer prompt redraws several lines, and indents what is already indented.
        ("PYTHON_BASIC_REPL", "1"),
        ("DSH_SHELL", "1"),
        ("DSH_SESSION_ID", agent_id),
        ("DSH_PTY_SESSION_ID", terminal_id),
    ];
    env.extend(added.map(|(name, value)| (name.into(), value.into())));
}
