//! Outside Linux, the sandbox counts only once this process has seen it work.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::probe::{PROBE_ARG, Probe};
use super::system::confine;
use super::wrapper::unproved_argv;
use super::{Mode, Policy, platform};
use crate::base::os::{self, SYSTEM, System};

/// Far more than a probe needs, even while a virus scanner reads the binary.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Whether key files were hidden too, or why there is no sandbox.
static PROOF: LazyLock<Result<bool, String>> = LazyLock::new(|| prove().map_err(|error| error.to_string()));

/// Landlock reports whether it enforces its rules, and the tests run against it.
fn proof() -> Option<&'static Result<bool, String>> {
    (SYSTEM != System::Linux).then(|| &*PROOF)
}

/// Why the sandbox could not be proved. The first call blocks while it is tried.
pub(crate) fn missing() -> Option<&'static str> {
    proof()?.as_ref().err().map(String::as_str)
}

/// Fails if `mode` needs a sandbox that could not be proved.
pub(crate) fn require(mode: Mode) -> io::Result<()> {
    match (mode != Mode::DangerFullAccess).then(missing).flatten() {
        Some(reason) => Err(io::Error::other(format!(
            "there is no sandbox to keep commands to {mode} mode ({reason}); \
             to run them unconfined, use --permission danger-full-access"
        ))),
        None => Ok(()),
    }
}

/// A description of the sandbox back end, or why there is none.
pub(crate) fn describe() -> Result<String, String> {
    let back_end = platform::describe()?;
    let Some(hides_keys) = proof().cloned().transpose()? else { return Ok(back_end) };
    let keys =
        if hides_keys { "and so was reading a key file" } else { "but commands can read your key files" };
    Ok(format!("{back_end}: a trial write outside was refused, {keys}"))
}

fn prove() -> io::Result<bool> {
    let root = os::temp_folder()
        .map_err(|error| io::Error::other(format!("no temporary folder to try it in: {error}")))?;
    let [first, second, key] = ["first", "second", "key"].map(|name| root.path().join(name));
    fs::create_dir(&first)?;
    fs::create_dir(&second)?;
    // The second probe aims at a folder that another command could write, as another worktree is.
    let ordinary = run(&Probe { inside: first.clone(), outside: second.clone(), key: key.clone() })?;
    Ok(run(&Probe { inside: second, outside: first, key })? && ordinary)
}

fn run(probe: &Probe) -> io::Result<bool> {
    probe.prepare()?;
    let policy = Policy {
        mode: Mode::WorkspaceWrite,
        ..Policy::read_only(probe.inside.clone(), vec![probe.key.clone()])
    };
    let [qdsh, wrapper @ ..] = unproved_argv(&policy)?;
    let mut command = Command::new(&qdsh);
    command.args(wrapper).args([qdsh.as_str(), PROBE_ARG]).args([&probe.inside, &probe.outside, &probe.key]);
    // Not in the trial's folder, which could not be removed while the console's host is still exiting.
    command.current_dir(env::temp_dir()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    confine::detach(&mut command);
    let failed = |cause: String| io::Error::other(format!("a trial command failed in it: {cause}"));
    let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
    let status = wait(&mut child)?;
    probe.check_outside()?;
    if !status.success() {
        let mut stderr = Vec::new();
        child.stderr.take().expect("stderr is piped").read_to_end(&mut stderr)?;
        let stderr = String::from_utf8_lossy(&stderr);
        return Err(failed(stderr.lines().next().map_or_else(|| status.to_string(), str::to_owned)));
    }
    probe.key_was_hidden()
}

fn wait(child: &mut Child) -> io::Result<ExitStatus> {
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("a trial command did not end in {TIME_LIMIT:?}")))
}
