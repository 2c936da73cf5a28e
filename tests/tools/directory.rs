//! The `working_directory` tool.

use serde_json::json;

use crate::support::*;

const ON: &str = "- { id: tool-working-directory, disabled: false }\n";

fn cd(path: &str) -> Reply {
    call("working_directory", json!({ "cd": path }))
}

fn pwd() -> Reply {
    call("working_directory", json!({}))
}

#[test]
fn a_move_outlasts_a_restart_but_not_its_folder() {
    let world = World::new().patch(ON);
    world.file("子 dir/a.txt", "inner\n");
    let [missing, file, empty, entered, text, listed] =
        world.calls([cd("none"), cd("子 dir/a.txt"), cd(""), cd("子 dir"), read("a.txt"), bash("ls")]);
    for refused in [missing, file, empty] {
        refused.reports_error();
    }
    assert_eq!(entered, canonical(world.path("子 dir")).to_str().unwrap());
    text.has("inner");
    listed.has("a.txt");

    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    let directory = || {
        let first = world.model.count();
        world.model.answers(move |request| if request.index == first { pwd() } else { echo() });
        world.run(&["headless", "--session-id", &id, "Where?"]).ok().stdout.trim().to_owned()
    };
    assert_eq!(directory(), entered);
    std::fs::remove_dir_all(world.path("子 dir")).unwrap();
    let workspace = canonical(world.path(""));
    assert_eq!(directory(), workspace.to_str().unwrap());
    world.file("子 dir/b.txt", "");
    assert_eq!(directory(), workspace.to_str().unwrap());
}

#[test]
fn the_sandbox_stays_around_the_workspace() {
    let world = World::new().confined().patch(ON);
    let [entered, written, _, inside] =
        world.calls([cd("~"), write("a.txt", "x"), bash("touch b.txt"), write("../workspace/c.txt", "x")]);
    entered.has("home");
    written.reports_error().has("sandbox");
    inside.lacks("Error");
    assert!(!world.exists("../home/a.txt") && !world.exists("../home/b.txt"));
}

#[test]
#[cfg(unix)]
fn a_child_stays_in_its_worktree() {
    let world = World::new().patch(ON);
    world.git("init -b main");
    world.file("sub/a.txt", "base\n");
    std::os::unix::fs::symlink(world.path("../home"), world.path("out")).unwrap();
    world.git("add .");
    world.git("commit -m base");
    let checkout = canonical(world.path("sub"));
    let checkout = checkout.to_str().unwrap();
    let swap = bash("mv ../sub ../kept && ln -s out ../sub");
    let steps = [cd(".."), cd("out"), cd(checkout), cd("sub"), write("b.txt", "new"), swap, pwd(), done()];
    world.model.steps(steps);
    world.workflow("return agent('Go', { isolation: 'worktree' })", &[]).ok();
    let results = world.results();
    for refused in &results[..3] {
        refused.reports_error().has("stays in its workspace");
    }
    assert_eq!([&results[3], &results[6]], ["sub in the workspace", "the top of the workspace"]);
    world.model.requests()[4].user_text().has("moved to sub");
    let branch = world.git("branch --list qdsh-* --format=%(refname:short)");
    assert_eq!(world.git(&format!("show {branch}:kept/b.txt")), "new");
    assert!(!world.exists("sub/b.txt"));
}

#[test]
#[cfg(unix)]
fn a_child_that_is_sent_back_keeps_its_folder_in_any_worktree() {
    let world = World::new().patch(ON);
    world.git("init -b main");
    world.file("sub/a.txt", "base\n");
    world.git("add .");
    world.git("commit -m base");
    world.model.answers(|request| match request.step() {
        0 => cd("sub"),
        1 => bash(request.prompt()),
        3 => bash("echo both > a.txt"),
        _ => done(),
    });
    let late = "until test $(git rev-parse work) != $(git rev-parse HEAD); do sleep 0.02; done";
    let script = format!("return Promise.all([agent('echo 1 > a.txt'), agent('{late}; echo 2 > a.txt')])");
    world.workflow(&script, &["--branch", "work"]).ok();
    assert_eq!(world.git("show work:sub/a.txt"), "both");
}

#[test]
#[cfg(unix)]
fn an_approval_of_a_command_does_not_follow_a_move() {
    let world = World::new();
    world.file("../dsh/qdsh/cordis.patch.yml", ON);
    let asking = |command| {
        let mode = "danger-full-access";
        call("bash", json!({ "command": command, "sandbox_permissions": mode, "justification": "Needed" }))
    };
    world.model.steps([asking("git status"), cd("../home"), asking("git status -s"), done()]);
    let chat = Terminal::open(&world, 100, &[]);
    chat.say("Go");
    chat.prompts("[y/a/N]");
    chat.enter("a");
    chat.shows("command: git status -s");
    chat.prompts("/N]").has("with workdir");
    chat.enter("n");
    chat.prompts("done\n\n>");
}
