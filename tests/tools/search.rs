//! The `glob` and `grep` tools. `PATH` is empty, since search runs in the process.

use serde_json::json;

use crate::support::*;

fn project() -> World {
    let world = World::new().env("PATH", "");
    for name in ["lib/zeta.py", "lib/alpha.py", "lib/notes.md", "vendor/copy.py"] {
        world.file(name, "pass\n# TODO(17) tidy\n");
    }
    world.file(".gitignore", "vendor/\n");
    world
}

fn search(tool: &str, pattern: &str) -> Reply {
    call(tool, json!({ "pattern": pattern }))
}

#[test]
fn grep_sorts_by_path_and_follows_ignore_files() {
    let [found] = project().calls([search("grep", r"TODO\(\d+\)")]);
    found.has("lib/alpha.py").has("TODO(17) tidy").lacks("vendor").lacks("pass");
    assert!(found.find("lib/alpha.py") < found.find("lib/zeta.py"), "{found}");
}

#[test]
fn grep_narrows_by_include_and_path() {
    let todo = || search("grep", "TODO");
    let [included, single] =
        project().calls([todo().with("include", "*.md"), todo().with("path", "lib/zeta.py")]);
    included.has("notes.md").lacks("alpha.py");
    single.has("zeta.py").lacks("alpha.py");
}

#[test]
fn glob_lists_matching_files() {
    let [found] = project().calls([search("glob", "lib/**/*.py")]);
    found.has("lib/alpha.py").has("lib/zeta.py").lacks("notes.md");
}

#[test]
fn a_bad_pattern_is_an_error_and_no_match_is_not() {
    let [regex, glob, nothing] =
        project().calls([search("grep", "(a"), search("glob", "[a"), search("grep", "xyzzy")]);
    regex.reports_error();
    glob.reports_error();
    nothing.lacks("Error").lacks("lib/");
}
