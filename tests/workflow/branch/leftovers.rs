//! What a killed run leaves in a worktree, or still has running.

use super::*;

const WORKTREE: &str = "../dsh/qdsh/runs/r/worktrees/child-0";

/// A run that has stopped after its child wrote `b.txt`. The child goes on with `later`.
fn stopped_run(later: &[Reply]) -> World {
    let world = repository();
    world.model.attempts([&[write("b.txt", "b"), status(402, "pay")], later].concat());
    land(&world, "return agent('go')", &[]).exits(1);
    world
}

#[test]
fn the_draft_of_an_edit_does_not_land() {
    let world = stopped_run(&[done()]);
    for name in [".qdsh-0123456789abcdef.tmp", "new/.qdsh-0123456789abcdef.tmp", "new/own.tmp"] {
        world.file(&format!("{WORKTREE}/tree/{name}"), "half");
    }
    resume(&world, &[]).ok();
    assert_eq!(changed_paths(&world), "b.txt\nnew/own.tmp");
}

#[test]
fn a_worktree_that_is_half_removed_lands_no_deletion() {
    let world = stopped_run(&[write("c.txt", "c"), done()]);
    for name in ["owner", "tree/.git", "tree/a.txt"] {
        fs::remove_file(world.path(&format!("{WORKTREE}/{name}"))).unwrap();
    }
    resume(&world, &[]).ok();
    assert_eq!(changed_paths(&world), "c.txt");
}

#[cfg(unix)]
#[test]
fn a_move_of_the_branch_outlives_a_kill_and_is_not_made_again() {
    let world = repository();
    let hold = world.file("../hold", "");
    // Refs are written from inside `.git`.
    let script = format!(
        r#"case "$*" in *"qdsh: landed"*) echo >> moves; while test -e '{}'; do sleep 0.02; done;; esac
           exec git "$@""#,
        hold.display()
    );
    let world = with_git(world, &script);
    let running = start_in(&world, "", "return child('b', 'touch b')", &[]);
    wait_until("the move begins", || world.exists(".git/moves"));
    drop(running);
    fs::remove_file(hold).unwrap();
    world.wait_released();
    resume(&world, &[]).ok();
    assert_eq!((landed(&world), world.text(".git/moves")), (vec!["b".into()], "\n".into()));
    assert_eq!(report(&world)["branch"]["landed"], 1);
}
