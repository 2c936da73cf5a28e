//! `--help` and shell completions.

use crate::support::*;

/// Checks the help of the command at `path` and of all below it, and counts them.
fn walk(world: &World, path: &[&str]) -> usize {
    let help = world.run(&[&["help"], path].concat()).ok().stdout.clone();
    let (about, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("no example in:\n{help}"));
    // The Python package starts `sdk` itself, so its example shows that package.
    examples.has("qdsh").has(&path.join(" ").replace("sdk", "DeepSeekHarness"));
    let listed =
        about.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names.filter(|name| !["", "help"].contains(name));
    1 + below.map(|name| walk(world, &[path, &[name]].concat())).sum::<usize>()
}

#[test]
fn every_command_has_an_example() {
    assert!(walk(&World::new(), &[]) >= 30);
}

#[test]
fn completions_work_in_bash_and_exist_for_other_shells() {
    let world = World::new();
    world.file("qdsh.bash", &world.run(&["completions", "bash"]).ok().stdout);
    let script = "source ./qdsh.bash; COMP_WORDS=(qdsh workflow res); COMP_CWORD=2; \
                  _qdsh qdsh res workflow; echo $COMPREPLY";
    assert_eq!(world.command("bash").args(["-c", script]).output().unwrap().stdout, b"resume\n");
    for shell in ["zsh", "fish"] {
        world.run(&["completions", shell]).ok().stdout.has("session-id");
    }
    world.run(&["completions", "csh"]).exits(2).stderr.has("zsh");
}
