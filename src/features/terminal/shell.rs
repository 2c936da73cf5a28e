//! One running shell. Commands, output and exit statuses use three separate pipes, so nothing that a command
//! reads or prints can be mistaken for its end.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::ChildStderr;
use tokio_util::task::AbortOnDropHandle;

use crate::sandbox::{Exit, Launch, OutputPipe, Stdin, Tree};
use crate::services::shell::{Capture, Dialect, powershell};

/// What comes before an exit status, on the pipe that was stderr.
const STATUS: &str = "qdsh-status:";

fn set_up(dialect: Dialect) -> String {
    match dialect {
        // Moves the stderr pipe to descriptor 97, for exit statuses, and redirects stderr to stdout.
        Dialect::Bash => "exec 97>&2 2>&1; shopt -s expand_aliases\n".to_owned(),
        Dialect::Pwsh => powershell::prelude() + "\n",
    }
}

fn run_and_report(dialect: Dialect, command: &str) -> String {
    match dialect {
        // The report is hidden from `set -x`. It has its own line, since some errors make bash skip the rest of a
        // line. The blank line is needed after an unclosed quote, when bash treats `{` as a plain word until it has
        // read another line.
        Dialect::Bash => format!(
            "builtin eval -- {} </dev/null 97>&-\n\n{{ builtin echo {STATUS}$? >&97; }} 2>/dev/null\n",
            dialect.join(&[command.to_owned()])
        ),
        Dialect::Pwsh => powershell::run_and_report(command, STATUS),
    }
}

pub(super) enum RunOutcome {
    Status(i32),
    ShellEnded(Exit),
}

/// Dropping it ends the shell and all that it started.
pub(super) struct Shell {
    dialect: Dialect,
    tree: Tree,
    input: Stdin,
    statuses: Split<BufReader<ChildStderr>>,
    output: Arc<Output>,
    /// Reads between commands too, or a server would stall on a full pipe.
    _pump: AbortOnDropHandle<io::Result<()>>,
}

impl Shell {
    pub(super) async fn start(dialect: Dialect, launch: Launch, most_bytes: usize) -> io::Result<Self> {
        let mut tree = launch.spawn()?;
        let (Some(mut input), Some(stdout), Some(stderr)) =
            (tree.stdin.take(), tree.stdout.take(), tree.stderr.take())
        else {
            return Err(io::Error::other("the shell has no pipes"));
        };
        // If the shell could not start, the first command finds out why.
        let _ = input.write_all(set_up(dialect).as_bytes()).await;
        let pipe = OutputPipe::new(stdout)?;
        let output = Arc::new(Output { pipe, kept: Capture::new(most_bytes) });
        let pump = AbortOnDropHandle::new(tokio::spawn(output.clone().pump()));
        Ok(Self { dialect, tree, input, statuses: BufReader::new(stderr).split(b'\n'), output, _pump: pump })
    }

    /// If the future is dropped, the shell must be too.
    pub(super) async fn run(&mut self, command: &str) -> io::Result<RunOutcome> {
        let lines = run_and_report(self.dialect, command);
        // If the shell has exited, the code below detects it.
        let _ = self.input.write_all(lines.as_bytes()).await;
        while let Some(line) = self.statuses.next_segment().await? {
            let text = String::from_utf8_lossy(&line);
            match text.rsplit_once(STATUS).and_then(|(_, status)| status.trim().parse().ok()) {
                Some(status) => return Ok(RunOutcome::Status(status)),
                // What the shell writes as it starts, or past the redirect.
                None => self.output.kept.push(&[&line[..], b"\n"].concat()),
            }
        }
        self.tree.wait().await.map(RunOutcome::ShellEnded)
    }

    /// Reads the end of the output so far, which has stderr mixed in.
    pub(super) fn recent_output(&self) -> impl Fn() -> [String; 2] + Send + Sync + use<> {
        let output = self.output.clone();
        move || [output.kept.recent(), String::new()]
    }

    /// All that has been printed since the last call.
    pub(super) fn take_output(&self) -> io::Result<String> {
        let Output { pipe, kept } = &*self.output;
        // The status can arrive before the pump has read all output. Read only what is buffered now, since a
        // background process may never stop writing.
        pipe.drain(|bytes| kept.push(bytes))?;
        Ok(kept.take())
    }
}

struct Output {
    pipe: OutputPipe,
    kept: Capture,
}

impl Output {
    async fn pump(self: Arc<Self>) -> io::Result<()> {
        self.pipe.pump(|bytes| self.kept.push(bytes)).await
    }
}
