//! The sandbox, with commands that every system's shell understands.

use crate::support::*;

fn confined() -> World {
    World::native().env("DSH_PERMISSION_MODE", "workspace-write")
}

#[test]
fn a_command_changes_only_its_workspace() {
    let world = confined();
    world.file("../home/kept", "old");
    let commands = ["echo x > inside", "echo x > ../home/new", "echo x > ../home/kept", "rm ../home/kept"];
    let [_, outside @ ..] = world.calls(commands.map(shell));
    for result in outside {
        result.has("[sandbox: file access denied under workspace-write mode]");
    }
    assert!(world.exists("inside") && !world.exists("../home/new"));
    assert_eq!(world.text("../home/kept"), "old");
}

#[test]
fn a_workspace_is_closed_to_the_commands_of_another() {
    let world = confined();
    world.file("../other/kept", "old");
    world.model.steps([shell("echo x > own"), done()]);
    world.spawn_in("../other", &["headless", "Do the task."]).wait().ok();
    world.calls(["echo x > ../other/new", "rm ../other/kept"].map(shell));
    assert_eq!(
        ["own", "new", "kept"].map(|name| world.exists(&format!("../other/{name}"))),
        [true, false, true]
    );
}

#[test]
fn a_command_cannot_read_a_key_file() {
    let world = confined();
    world.file("../dsh/.env", "OTHER_KEY=hidden-value\n");
    let [result] = world.calls([shell("cat ../dsh/.env")]);
    result.has("[sandbox: file access denied").lacks("hidden-value");
}

#[test]
#[cfg(not(target_os = "linux"))]
fn doctor_reports_what_the_trial_saw() {
    confined()
        .run(&["doctor"])
        .ok()
        .stdout
        .has("a trial write outside was refused, and so was reading a key file");
}

#[test]
#[cfg(target_os = "macos")]
fn apples_tools_get_their_temporary_files() {
    let script = "folder=$(/usr/bin/mktemp -d) && cd / && /bin/bash -c 'cat <<< made' && rmdir \"$folder\"";
    assert_eq!(confined().calls([bash(script)]), ["made"]);
}
