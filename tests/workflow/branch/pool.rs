//! The worktrees: set-up, litter and ignored files.

use super::*;

#[test]
fn set_up_runs_once_in_a_worktree_and_no_litter_lands() {
    let world = repository();
    let script = "const check = 'touch litter; echo litter >> a.txt; test -e mended'
        await child('one', ['touch one; echo warm >> log.ignored', 'touch mended'], { check })
        return child('two', 'touch two; cat log.ignored a.txt; ls')";
    let setup = "echo set-up >> log.ignored; touch litter; echo litter >> a.txt";
    let check = "test -e log.ignored && test ! -e litter && touch litter";
    land(&world, script, &["--setup", setup, "--check", check]).ok().stdout.has("warm").lacks("litter");
    assert_eq!(agent(&world, "two")["answer"].to_string().matches("set-up").count(), 1);
    assert_eq!(changed_paths(&world), "mended\none\ntwo");
    assert_eq!(fs::read_dir(world.path("../dsh/qdsh/runs/r/worktrees")).unwrap().count(), 0);
}

#[test]
fn a_set_up_that_fails_costs_nothing_and_resume_takes_another() {
    let world = repository();
    land(&world, "return child('b', 'cp x.ignored b')", &["--setup", "echo red$((6 * 7)); false"])
        .fails()
        .stderr
        .has("red42");
    assert_eq!(world.model.count(), 0);
    resume(&world, &["--setup", "echo hi > x.ignored"]).ok();
    assert_eq!(world.git("show work:b"), "hi");
}

#[test]
fn set_up_and_the_check_cannot_write_the_users_checkout() {
    let world = repository();
    let command = format!("touch '{}'; true", world.path("out").display());
    land(&world, "return child('b', 'touch b')", &["--setup", &command, "--check", &command]).ok();
    assert!(!world.exists("out"));
}

#[test]
fn a_childs_ignored_files_cannot_pass_the_runs_check() {
    let world = repository();
    let check = "test ! -e b || test -e key.ignored";
    land(&world, "return child('b', 'touch b key.ignored', { tries: 1 })", &["--check", check]).fails();
    assert!(landed(&world).is_empty());
}

#[test]
fn a_childs_jobs_end_when_it_answers() {
    let world = repository();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("start", 0) => bash("while :; do echo x >> noise; sleep 0.01; done").with("run_in_background", true),
        _ => run_prompt(request),
    });
    land(&world, "await child('job', 'start'); return child('next', 'sleep 0.1; touch b')", &[]).ok();
    assert_eq!(world.git("show --format= --name-only work"), "b");
}

#[test]
fn included_files_are_copied_at_each_reset_and_no_link_is_followed() {
    let world = repository();
    commit(&world, &[(".worktreeinclude", "env.ignored\nlink.ignored\n")]);
    world.file("env.ignored", "fresh\n");
    world.file("other.ignored", "unnamed\n");
    let outside = world.file("../outside", "private\n");
    symlink(&outside, world.path("link.ignored")).unwrap();
    let script = format!(
        "await child('one', `ln -sf '{}' env.ignored`)
         return child('two', 'find . -type f -name \"*.ignored\" -exec cat {{}} +')",
        slashed(&outside)
    );
    land(&world, &script, &["--check", "grep fresh env.ignored"])
        .ok()
        .stdout
        .has("fresh")
        .lacks("unnamed")
        .lacks("private");
    assert_eq!(world.text("../outside"), "private\n");
}

#[test]
fn an_isolated_child_does_not_land_and_sees_no_ignored_file_of_another() {
    let world = repository();
    let script = "await child('one', 'touch one x.ignored'); return child('aside', 'touch b; ls', { isolation: 'worktree' })";
    land(&world, script, &[]).ok().stdout.has("a.txt").lacks("x.ignored");
    assert_eq!(landed(&world), ["one"]);
    world.git(&format!("show {}:b", agent(&world, "aside")["branch"].as_str().unwrap()));
}
