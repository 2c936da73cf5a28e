//! Changes that conflict, and their repair.

use super::*;

const UNMARK: &str = "sed -i.ignored -E '/^(<{7}|={7}|>{7})/d' a.txt";

/// `one` lands first. `two` starts from the same base, and has a command for each answer.
fn race(world: &World, one: &str, two: &[&str]) -> Run {
    let script = format!(
        "const [first, ...rest] = {two:?}
         return Promise.all([child('one', {one:?}), child('two', [late(first), ...rest])])"
    );
    land(world, &script, &[])
}

#[test]
fn repairs_of_one_file_take_turns_so_one_each_is_enough() {
    let world = repository();
    let script = format!(
        "return Promise.all([1, 2, 3, 4].map(n => child(`c${{n}}`, [`echo ${{n}} >> a.txt`, {UNMARK:?}], {{ tries: 1 }})))"
    );
    land(&world, &script, &[]).ok();
    let text = world.git("show work:a.txt");
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    assert_eq!((lines, landed(&world).len()), (vec!["1", "2", "3", "4", "base"], 4));
    assert!(world.model.count() <= 4 * 2 + 3 * 2);
}

#[test]
fn markers_never_land_not_even_one_stray_line() {
    for repair in ["true", "sed -i.ignored -E '/^(<{7}|>{7})/d' a.txt", "mv a.txt b.txt"] {
        let world = repository();
        race(&world, "echo one > a.txt", &["echo two > a.txt", repair]).fails();
        assert_eq!(landed(&world), ["one"], "{repair}");
        told(&world).has("conflict markers");
        world.git(&format!("show {}", kept_commit(&world, "two"))).has("two");
    }
}

#[test]
fn a_files_own_line_of_equals_signs_is_no_marker() {
    let world = repository();
    commit(&world, &[("a.txt", "Heading\n=======\n\nbase\n")]);
    let repair = "printf 'Heading\\n=======\\n\\nboth\\n' > a.txt";
    race(&world, "echo one >> a.txt", &["echo two >> a.txt", repair]).ok();
    world.git("show work:a.txt").has("=======\n\nboth");
}

#[test]
fn a_binary_conflict_is_unresolved_until_the_child_acts_on_its_path() {
    let world = repository();
    race(&world, "printf '\\0one' > a.txt", &["printf '\\0two' > a.txt", "true", "printf '\\0both' > a.txt"])
        .ok();
    told(&world).has("a.txt: it has no markers");
    assert_eq!(world.git("show work:a.txt"), "\0both");
}

#[test]
fn a_file_that_one_changes_and_another_deletes_needs_a_decision() {
    for (one, two) in [("rm a.txt", "echo x > a.txt"), ("echo x > a.txt", "rm a.txt")] {
        let world = repository();
        race(&world, one, &[two]).fails();
        told(&world).has("a.txt");
        assert_eq!(landed(&world), ["one"]);
    }
    let world = repository();
    race(&world, "echo x > a.txt", &["rm a.txt", "rm a.txt"]).ok();
    assert_eq!(world.git("ls-tree --name-only work"), ".gitignore");
}

#[test]
fn an_edit_follows_a_rename_on_the_branch() {
    let world = repository();
    race(&world, "mv a.txt b.txt", &["echo more >> a.txt"]).ok();
    assert_eq!((world.git("show work:b.txt"), world.model.count()), ("base\nmore".into(), 4));
}

#[test]
fn a_command_that_conflicts_runs_again_at_the_tip() {
    let world = repository();
    let script = "const run = 'cat a.txt; until git diff --quiet main work; test $? = 1; do sleep 0.02; done; echo two >> a.txt'
        return (await Promise.all([child('one', 'echo one >> a.txt'), agent({ run })]))[1].stdout";
    land(&world, script, &[]).ok().stdout.has("one");
    assert_eq!(world.git("show work:a.txt"), "base\none\ntwo");
}

/// On Debian 12 that is 2.39, which lacks `merge-tree --merge-base`.
#[cfg(unix)]
#[test]
fn the_systems_own_git_merges_and_repairs() {
    let world = with_git(repository(), "PATH=/usr/bin:$PATH exec git \"$@\"");
    race(&world, "echo one >> a.txt", &["echo two >> a.txt", UNMARK]).ok();
    assert_eq!(world.git("show work:a.txt"), "base\none\ntwo");
}
