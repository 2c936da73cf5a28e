//! What a kill between two writes leaves on disk. Each state is made by hand.

use super::*;

const JOURNAL: &str = "../dsh/qdsh/runs/r/journal.jsonl";

#[test]
fn a_child_whose_edits_were_undone_does_not_pass_its_check_without_them() {
    let world = World::new();
    world.file("flow.js", "return agent('go', { check: 'test ! -e a.txt', tries: 1 })");
    world.model.steps([write("a.txt", "x"), done()]);
    world.run(&RUN).exits(3);
    let journal = world.text(JOURNAL);
    let before_failure = journal.split_inclusive('\n').take_while(|line| !line.contains(r#""finished""#));
    world.file(JOURNAL, before_failure.collect::<String>());
    assert_eq!(world.run(&RESUME).exits(3).json(), Value::Null);
    assert_eq!((world.model.count(), world.exists("a.txt")), (4, false));
}

#[test]
fn an_undo_that_was_cut_off_is_finished_before_the_child_starts_again() {
    let world = World::new();
    world.file("flow.js", "return agent('go', { writes: ['*.txt'] })");
    world.model.attempts([write("a.txt", "x"), write("b.txt", "x"), status(402, "pay"), done()]);
    world.run(&RUN).exits(1);
    let log = fs::read_dir(world.path("../dsh/qdsh/runs/r/undo")).unwrap().next().unwrap().unwrap();
    fs::write(log.path().with_extension("failed"), "").unwrap();
    fs::remove_file(world.path("a.txt")).unwrap();
    world.run(&RESUME).ok();
    assert_eq!((world.model.requests()[3].step(), world.exists("b.txt")), (0, false));
}

#[test]
fn a_run_whose_first_write_was_cut_off_does_not_go_on_without_its_limits() {
    let world = World::new();
    world.file("flow.js", "return 1");
    for cut in [-9, 9] {
        world.run(&RUN).ok();
        let journal = world.text(JOURNAL);
        let end = journal.find('\n').unwrap().saturating_add_signed(cut);
        world.file(JOURNAL, &journal.as_bytes()[..end]);
        world.run(&RESUME).fails().stderr.has("cut off before it began").has("workflow remove");
        world.run(&["workflow", "remove", "r"]).ok();
    }
}
