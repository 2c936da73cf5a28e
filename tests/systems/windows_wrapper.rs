//! The two stages that start a confined command on Windows. Wine runs them, though it does not enforce the token.

use crate::support::*;

#[test]
fn the_wrapper_passes_on_arguments_and_the_exit_code() {
    let (world, qdsh) = (World::native(), env!("CARGO_BIN_EXE_qdsh"));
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
fn the_users_profile_is_never_marked() {
    let (world, qdsh) = (World::native(), env!("CARGO_BIN_EXE_qdsh"));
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
