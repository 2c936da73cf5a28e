//! One running bash. Commands, output and exit statuses use three separate pipes, so nothing that a command
//! reads or prints can be mistaken for its end.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Split};
use tokio::net::unix::pipe;
use tokio::process::ChildStderr;
use tokio_util::task::AbortOnDropHandle;

use crate::sandbox::{Exit, Launch, Tree};
use crate::services::shell::Capture;

/// Moves the stderr pipe to descriptor 97, for exit statuses, and redirects stderr to stdout.
const SET_UP: &str = "exec 97>&2 2>&1; shopt -s expand_aliases\n";

/// Writes the last exit status to descriptor 97, hidden from `set -x`. It has its own line, since some errors
/// make bash skip the rest of a line. The blank line is needed after an unclosed quote, when bash treats `{` as
/// a plain word until it has read another line.
const REPORT: &str = "\n{ builtin echo $? >&97; } 2>/dev/null\n";

pub(super) enum RunOutcome {
    Status(i32),
    ShellEnded(Exit),
}

/// Dropping it ends the shell and all that it started.
pub(super) struct Shell {
    tree: Tree,
    input: pipe::Sender,
    statuses: Split<BufReader<ChildStderr>>,
    output: Arc<Output>,
    /// Reads between commands too, or a server would stall on a full pipe.
    _pump: AbortOnDropHandle<io::Result<()>>,
}

impl Shell {
    pub(super) async fn start(launch: Launch, most_bytes: usize) -> io::Result<Self> {
        let mut tree = launch.spawn()?;
        let (Some(mut input), Some(stdout), Some(stderr)) =
            (tree.stdin.take(), tree.stdout.take(), tree.stderr.take())
        else {
            return Err(io::Error::other("the shell has no pipes"));
        };
        // If the shell could not start, the first command finds out why.
        let _ = input.write_all(SET_UP.as_bytes()).await;
        let pipe = pipe::Receiver::from_owned_fd(stdout.into_owned_fd()?)?;
        let output = Arc::new(Output { pipe, kept: Capture::new(most_bytes) });
        let pump = AbortOnDropHandle::new(tokio::spawn(output.clone().pump()));
        Ok(Self { tree, input, statuses: BufReader::new(stderr).split(b'\n'), output, _pump: pump })
    }

    /// `quoted` is the command as one shell word. If the future is dropped, the shell must be too.
    pub(super) async fn run(&mut self, quoted: &str) -> io::Result<RunOutcome> {
        let lines = format!("builtin eval -- {quoted} </dev/null 97>&-\n{REPORT}");
        // If the shell has exited, the code below detects it.
        let _ = self.input.write_all(lines.as_bytes()).await;
        while let Some(line) = self.statuses.next_segment().await? {
            match String::from_utf8_lossy(&line).parse() {
                Ok(status) => return Ok(RunOutcome::Status(status)),
                // Not a status, so it is stderr from bash's startup, before the redirect.
                Err(_) => self.output.kept.push(&[&line[..], b"\n"].concat()),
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
        let mut rest = vec![0; rustix::io::ioctl_fionread(pipe)? as usize];
        if !rest.is_empty() {
            let read = rustix::io::read(pipe, &mut rest)?;
            kept.push(&rest[..read]);
        }
        Ok(kept.take())
    }
}

struct Output {
    pipe: pipe::Receiver,
    kept: Capture,
}

impl Output {
    async fn pump(self: Arc<Self>) -> io::Result<()> {
        let mut buffer = vec![0; 16 << 10];
        loop {
            self.pipe.readable().await?;
            match self.pipe.try_read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(read) => self.kept.push(&buffer[..read]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            // `readable` never yields while data is available, so a command like `yes` would starve other tasks.
            tokio::task::coop::consume_budget().await;
        }
    }
}
