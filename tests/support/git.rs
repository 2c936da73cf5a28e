//! Git, as the user runs it in the workspace.

use std::process::Command;

use super::{World, variables};

impl World {
    /// Runs `line`, split at its spaces, and gives the trimmed output.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.git_args(&line.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn git_args(&self, args: &[&str]) -> String {
        let mut command = Command::new("git");
        // A home of its own keeps out the configuration that a test gives to qdsh.
        command.current_dir(self.path("")).env_clear().envs(variables(&self.path("../git")));
        // Maintenance goes on in the background, and its lock file comes and goes while a test copies the objects.
        command.args(["-c", "maintenance.auto=false"]);
        command.args(["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]).args(args);
        let output = command.output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}
