//! One test's environment: a temporary workspace and home, a fake model, and methods that run qdsh there.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::model::Model;
use super::{Reply, Run, Running, is_gone, variables, wait_unlocked, wait_until, write_program};

pub const API_KEY: &str = "sk-fake-0451";

/// The path as qdsh resolves it: on Windows, without the `\\?\` of the standard library.
#[track_caller]
#[allow(clippy::disallowed_methods, reason = "the product's own function is private")]
pub fn canonical(path: impl AsRef<Path>) -> PathBuf {
    dunce::canonicalize(path).unwrap()
}

/// Paths are relative to the workspace. `../home` is `$HOME` and `../dsh` is `$DSH_HOME`.
pub struct World {
    pub model: Model,
    root: TempDir,
    env: Vec<(&'static str, OsString)>,
    patches: Vec<PathBuf>,
    has_git_bash: bool,
}

impl World {
    /// A world whose commands are bash's, on Windows too.
    pub fn new() -> Self {
        let world = Self { has_git_bash: cfg!(windows), ..Self::native() };
        if world.has_git_bash {
            world.file("../dsh/qdsh/cordis.patch.yml", include_str!("bash-on-windows.yml"));
        }
        world
    }

    /// A world with no configuration, whose shell is PowerShell on Windows.
    pub fn native() -> Self {
        // Not the system's temporary folder, which a sandbox may leave writable. On macOS it leaves out this prefix.
        let root = TempDir::with_prefix_in("qdsh-", canonical(env!("CARGO_TARGET_TMPDIR"))).unwrap();
        // `.git` keeps the ignore files of the enclosing checkout out of the workspace.
        for folder in ["workspace/.git", "home", "dsh"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        let model = Model::start();
        let mut env = variables(root.path());
        env.extend([
            ("DSH_HOME", root.path().join("dsh").into()),
            ("DEEPSEEK_API_KEY", API_KEY.into()),
            ("DEEPSEEK_BASE_URL", model.url().into()),
            ("DEEPSEEK_SEARCH_BASE_URL", model.url().into()),
        ]);
        Self { model, root, env, patches: Vec::new(), has_git_bash: false }
    }

    pub fn env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// Keeps the default permission mode under Wine too, where file tools obey it and commands are refused.
    pub fn confined(mut self) -> Self {
        self.env.retain(|(name, _)| *name != "DSH_PERMISSION_MODE");
        self
    }

    /// Puts the folder `../bin` first on the `PATH`.
    pub fn with_bin(self) -> Self {
        let usual = std::env::var_os("PATH").unwrap();
        let folders = [self.root.path().join("bin")].into_iter().chain(std::env::split_paths(&usual));
        self.env("PATH", std::env::join_paths(folders).unwrap().to_str().unwrap())
    }

    /// Passes this YAML with `--patch` to every run. The first is named `patch-0.yml`.
    pub fn patch(mut self, yaml: &str) -> Self {
        let path = self.file(&format!("../patch-{}.yml", self.patches.len()), yaml);
        self.patches.push(path);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("workspace").join(name)
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if content.as_ref().starts_with(b"#!") {
            write_program(&path, content.as_ref());
        } else {
            fs::write(&path, content).unwrap();
        }
        path
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Any program, in the workspace and with this world's variables alone.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().envs(self.env.iter().cloned());
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        self.spawn_in("", args)
    }

    pub fn spawn_in(&self, folder: &str, args: &[&str]) -> Running {
        let mut command = self.command(env!("CARGO_BIN_EXE_qdsh"));
        self.start(command.current_dir(self.path(folder)).args(args), Stdio::null())
    }

    /// Starts qdsh with the file `input` as its stdin.
    pub fn spawn_reading(&self, input: &str, args: &[&str]) -> Running {
        let input = fs::File::open(self.path(input)).unwrap();
        self.start(self.command(env!("CARGO_BIN_EXE_qdsh")).args(args), input.into())
    }

    /// Starts qdsh with one variable changed.
    pub fn spawn_with(&self, name: &str, value: &str, args: &[&str]) -> Running {
        self.start(self.command(env!("CARGO_BIN_EXE_qdsh")).env(name, value).args(args), Stdio::null())
    }

    /// Starts qdsh from a shell that has run `setup`, such as `ulimit -f 8`.
    #[cfg(unix)]
    pub fn spawn_after(&self, setup: &str, args: &[&str]) -> Running {
        let line = format!("{setup} && exec \"$@\"");
        self.start(
            self.command("sh").args(["-c", &line, "sh", env!("CARGO_BIN_EXE_qdsh")]).args(args),
            Stdio::null(),
        )
    }

    fn start(&self, command: &mut Command, stdin: Stdio) -> Running {
        for patch in &self.patches {
            command.arg("--patch").arg(patch);
        }
        Running::start(command, stdin)
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        self.spawn(args).wait()
    }

    /// Runs one task against the model as it is set up.
    #[track_caller]
    pub fn headless(&self) -> Run {
        self.run(&["headless", "Do the task."])
    }

    /// Runs one task in which the model takes these steps.
    #[track_caller]
    pub fn turn(&self, steps: impl Into<Vec<Reply>>) -> Run {
        self.model.steps(steps);
        self.headless()
    }

    /// Has the model make these calls, a step each, and returns the result of each.
    #[track_caller]
    pub fn calls<const N: usize>(&self, calls: [Reply; N]) -> [String; N] {
        self.turn([&calls[..], &[super::done()]].concat()).ok();
        self.results().try_into().expect("one result for each call")
    }

    /// The tool results in the latest request.
    #[track_caller]
    pub fn results(&self) -> Vec<String> {
        self.model.requests().last().expect("a request").results()
    }

    /// Runs `script` as `flow.js`.
    #[track_caller]
    pub fn workflow(&self, script: &str, flags: &[&str]) -> Run {
        let path = self.file("../flow.js", script);
        self.run(&[&["workflow", "run", path.to_str().unwrap()], flags].concat())
    }

    /// The lines of the only session's log, header first, without one that is still being written.
    #[track_caller]
    pub fn session_log(&self) -> Vec<Value> {
        let sessions: Vec<_> = fs::read_dir(self.path("../dsh/qdsh/sessions")).unwrap().flatten().collect();
        assert_eq!(sessions.len(), 1, "{sessions:?}");
        let log = fs::read(sessions[0].path().join("session.jsonl")).unwrap();
        let lines = log.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
    }

    /// After a kill, waits until every run and every branch is free for the next qdsh.
    #[track_caller]
    pub fn wait_released(&self) {
        let entries =
            |folder| self.path(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let journals = entries("../dsh/qdsh/runs").map(|run| run.join("journal.jsonl"));
        journals.chain(entries(".git/qdsh-locks")).filter(|path| path.exists()).for_each(wait_unlocked);
    }

    /// Waits for a command to run `echo $$ > name`, and returns the id.
    #[track_caller]
    pub fn pid(&self, name: &str) -> i32 {
        wait_until(&format!("{name} is written"), || self.exists(name) && self.text(name).ends_with('\n'));
        self.text(name).trim().parse().unwrap()
    }

    /// Waits for the end of the process whose id is in the file `name`.
    #[track_caller]
    pub fn wait_gone(&self, name: &str) {
        let pid = self.pid(name);
        wait_until(&format!("the process in {name} is gone"), || self.is_gone(pid));
    }

    fn is_gone(&self, pid: i32) -> bool {
        if !self.has_git_bash {
            return is_gone(pid);
        }
        // That bash numbers its processes in its own way.
        let is_alive = format!("kill -0 {pid} && ! grep -q ') Z ' /proc/{pid}/stat");
        self.command("sh").args(["-c", &is_alive]).output().unwrap().status.code() == Some(1)
    }
}
