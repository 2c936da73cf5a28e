//! The sandbox, with commands that every system's shell understands.

use crate::support::*;

fn confined() -> World {
    World::new().env("DSH_PERMISSION_MODE", "workspace-write")
}

#[test]
#[cfg_attr(wine, ignore = "needs a sandbox")]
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
#[cfg_attr(wine, ignore = "needs a sandbox")]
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
#[cfg_attr(wine, ignore = "needs a sandbox")]
fn a_command_cannot_read_a_key_file() {
    let world = confined();
    world.file("../dsh/.env", "OTHER_KEY=hidden-value\n");
    let [result] = world.calls([shell("cat ../dsh/.env")]);
    result.has("[sandbox: file access denied").lacks("hidden-value");
}

#[test]
#[cfg(not(target_os = "linux"))]
#[cfg_attr(wine, ignore = "needs a sandbox")]
fn doctor_reports_what_the_trial_saw() {
    confined()
        .run(&["doctor"])
        .ok()
        .stdout
        .has("a trial write outside was refused, and so was reading a key file");
}

#[test]
#[cfg(not(target_os = "linux"))]
fn a_trial_that_cannot_run_proves_nothing() {
    let world = confined();
    let missing = world.path("missing").display().to_string();
    let world = world.env("TMPDIR", &missing).env("TMP", &missing).env("TEMP", &missing);
    world.run(&["doctor"]).exits(1).stdout.has("there is no sandbox: no temporary folder");
}

#[test]
#[cfg(target_os = "macos")]
fn apples_tools_get_their_temporary_files() {
    let script = "folder=$(/usr/bin/mktemp -d) && cd / && /bin/bash -c 'cat <<< made' && rmdir \"$folder\"";
    assert_eq!(confined().calls([bash(script)]), ["made"]);
}

/// Wine does not enforce the token, but it does run both stages.
#[test]
#[cfg(windows)]
fn the_wrapper_passes_on_arguments_and_the_exit_code() {
    let (world, qdsh) = (World::new(), env!("CARGO_BIN_EXE_qdsh"));
    let policy = serde_json::json!({
        "mode": "read-only", "workspace": world.path(""), "temp": null, "also_writable": [], "secrets": [],
    });
    for word in [r#"--a "b" \"c\\" 中 d\"#, "--%PATH%^&"] {
        let [direct, wrapped] = [&[word][..], &["--internal-confine", &policy.to_string(), qdsh, word]]
            .map(|args| world.command(qdsh).args(args).output().unwrap());
        str::from_utf8(&direct.stderr).unwrap().has(word);
        assert_eq!(wrapped, direct);
    }
}

#[test]
#[cfg(windows)]
fn the_users_profile_is_never_marked() {
    let (world, qdsh) = (World::new(), env!("CARGO_BIN_EXE_qdsh"));
    let profile = dunce::canonicalize(world.path("../home")).unwrap();
    let policy = serde_json::json!({
        "mode": "workspace-write", "workspace": profile, "temp": null, "also_writable": [], "secrets": [],
    });
    let mut command = world.command(qdsh);
    command.env("USERPROFILE", &profile).args(["--internal-confine", &policy.to_string(), qdsh, "--version"]);
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(125), 0));
    str::from_utf8(&output.stderr).unwrap().has("start qdsh in a project's folder");
}
