//! Kills a landing run again and again, at seeded points, and holds the result to every promise.

use super::*;

/// Each change appends, so one that landed twice would show.
const SCRIPT: &str = "return Promise.all([
  ...['p', 'q'].map(name => child(name, `echo ${name} >> a.txt`)),
  child('mended', `printf 'mended\\\\nBAD once\\\\n' >> m.txt`),
  child('hopeless', 'echo BAD >> h.txt', { tries: 1 }),
  child('first', 'echo first >> s.txt').then(() => child('second', 'echo second >> s.txt')),
  agent({ run: 'echo command >> c.txt' }, { label: 'command' }),
])";
/// Replaces each file in one step, so a kill leaves none half written.
const MEND: &str = r#"for file in *.txt; do
  sed -E '/^(<{7}|={7}|>{7}|BAD once)/d' "$file" > new.ignored && mv new.ignored "$file"
done"#;
/// A command may be cut off between making its file and writing it.
const REMOVE_EMPTY: &str = r#"for file in *.txt; do test -s "$file" || rm "$file"; done"#;
const KILLS: usize = 8;
/// The branch is made, `first` lands, and then `second`. So this many attempts that stall at a move cannot end the run.
const SURE_KILLS: usize = 3;

/// A kill may fall inside a turn, so this goes by the messages and not by the step. Like a careful model, it checks
/// whether a command that was cut off has taken effect, and repeats it if not.
fn answer(request: &Request) -> Reply {
    let last = request.body["messages"].as_array().unwrap().last().unwrap().to_string();
    let was_cut_off = last.contains("Error: ");
    let was_sent_back = request.body["messages"].to_string().contains("not accepted");
    match request.step() {
        0 => bash(request.prompt()),
        _ if last.contains("not accepted") || was_cut_off && was_sent_back => bash(MEND),
        _ if was_cut_off => bash(&format!(
            "{REMOVE_EMPTY}; git status --porcelain | grep -q . || {{ {}; }}",
            request.prompt()
        )),
        _ => done(),
    }
}

/// While `../hold` exists, git stalls after it has moved the branch, so qdsh cannot record the move.
/// The `echo` fails once qdsh is dead, so that the next attempt has no git to wait for.
#[cfg(unix)]
fn stalling_repository() -> World {
    let world = repository();
    world.model.answers(answer);
    let script = format!(
        r#"case "$*" in *update-ref*refs/heads/work*) ;; *) exec git "$@";; esac
           git "$@" || exit
           while test -e '{}' && echo; do sleep 0.02; done"#,
        world.path("../hold").display()
    );
    with_git(world, &script)
}

/// A script cannot take git's place here, so a kill may come after the move is recorded.
#[cfg(windows)]
fn stalling_repository() -> World {
    let world = repository();
    world.model.answers(answer);
    world
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Request,
    Submission,
    Check,
    Move,
}

fn count(world: &World, event: Event) -> usize {
    let text = |name| fs::read_to_string(world.path(name)).unwrap_or_default();
    let entries = |kind| text("../dsh/qdsh/runs/r/journal.jsonl").matches(kind).count();
    match event {
        Event::Request => world.model.count(),
        Event::Submission => entries("\"submitted\""),
        Event::Check => entries("\"batch\""),
        Event::Move => {
            // Git logs a move before it makes it.
            let (tip, log) = (text(".git/refs/heads/work"), text(".git/logs/refs/heads/work"));
            log.lines().position(|line| line.split(' ').nth(1) == Some(tip.trim())).map_or(0, |at| at + 1)
        }
    }
}

/// The prompts of the children whose change has landed or waits in the queue.
fn paid_for(world: &World) -> Vec<String> {
    let report = report(world);
    let agents = report["agents"].as_array().unwrap().iter();
    let paid = agents.filter(|agent| agent["waiting"] == true || agent["landed"] == true);
    paid.map(|agent| agent["prompt"].as_str().unwrap().to_owned()).collect()
}

fn kill_and_resume(seed: u64) {
    let (world, mut random) = (stalling_repository(), fastrand::Rng::with_seed(seed));
    let mut points =
        [(Event::Request, 8), (Event::Submission, 3), (Event::Check, 3), (Event::Move, 1)].repeat(KILLS / 4);
    random.shuffle(&mut points);
    let mut kills = 0;
    for attempt in 0..=KILLS {
        let (paid, asked) = (if attempt == 0 { Vec::new() } else { paid_for(&world) }, world.model.count());
        let point = points.pop().map(|(event, most)| (event, count(&world, event) + random.usize(1..=most)));
        println!("seed {seed}, attempt {attempt}: {point:?}");
        let (stalls, moves) =
            (attempt < SURE_KILLS || matches!(point, Some((Event::Move, _))), count(&world, Event::Move));
        let hold = stalls.then(|| world.file("../hold", ""));
        let mut running = match attempt {
            0 => start_in(&world, "", SCRIPT, &["--check", NO_BAD_LINE, "--concurrency", "3"]),
            _ => world.spawn(&["workflow", "resume", "r"]),
        };
        let is_reached = || point.is_some_and(|(event, target)| count(&world, event) >= target);
        let has_stalled = || stalls && count(&world, Event::Move) > moves;
        wait_until("the point of the kill", || is_reached() || has_stalled() || running.has_exited());
        if running.has_exited() {
            let run = running.wait();
            assert_eq!(report(&world)["status"], "partial", "{}", run.stderr);
        } else {
            drop(running);
            world.wait_released();
            kills += 1;
        }
        if let Some(hold) = hold {
            fs::remove_file(hold).unwrap();
        }
        for request in world.model.requests()[asked..].iter().filter(|request| request.step() == 0) {
            assert!(
                !paid.iter().any(|prompt| prompt == request.prompt()),
                "paid again: {}",
                request.prompt()
            );
        }
    }
    // A late point may lie past the end of the run.
    println!("seed {seed}: {kills} kills");
    assert!(kills >= SURE_KILLS, "seed {seed} tests too little");
    assert_promises(&world);
}

fn assert_promises(world: &World) {
    assert_no_tip_had(world, "BAD|^[<=>]{7}");
    let mut labels = landed(world);
    labels.sort();
    assert_eq!(labels, ["command", "first", "mended", "p", "q", "second"]);
    let [shared, others @ ..] = ["a", "m", "s", "c"].map(|name| world.git(&format!("show work:{name}.txt")));
    assert!(["base\np\nq", "base\nq\np"].contains(&shared.as_str()), "{shared}");
    assert_eq!(others, ["mended", "first\nsecond", "command"]);
    assert_eq!(world.git("rev-list --merges work") + &world.git("status --porcelain"), "");
    let history = world.git("rev-list work");
    for tip in world.git("reflog --format=%H work").lines() {
        history.has(tip);
    }
    let report = report(world);
    assert_eq!((&report["totals"]["failed"], &report["branch"]["landed"]), (&1.into(), &6.into()));
    for agent in report["agents"].as_array().unwrap().iter().filter(|agent| agent["label"] != "hopeless") {
        let commit = agent["commit"].as_str().unwrap();
        history.has(commit);
        world
            .git(&format!("log -1 --format=%(trailers) {commit}"))
            .has("Qdsh-Run: r")
            .has(agent["id"].as_str().unwrap());
    }
    world.git("gc --prune=now");
    assert_eq!(world.git(&format!("show {}:h.txt", kept_commit(world, "hopeless"))), "BAD");
}

#[test]
fn every_promise_holds_wherever_the_run_is_killed() {
    kill_and_resume(1);
}

#[test]
#[ignore = "takes about a minute"]
fn so_they_do_with_other_seeds() {
    (2..=3).for_each(kill_and_resume);
}

#[test]
fn a_command_that_a_kill_cut_off_can_be_repeated_and_lands() {
    let world = repository();
    world.model.answers(answer);
    let hold = world.file("../hold", "");
    let command = format!("while test -e '{}'; do sleep 0.02; done; echo b > b.txt", hold.display());
    let running = start_in(&world, "", &format!("return child('b', {})", Value::from(command)), &[]);
    let logs = || fs::read_dir(world.path("../dsh/qdsh/runs/r/agents")).into_iter().flatten().flatten();
    wait_until("the command is logged", || {
        logs().any(|log| fs::read_to_string(log.path()).is_ok_and(|text| text.contains("tool/call")))
    });
    drop(running);
    world.wait_released();
    let running = world.spawn(&["workflow", "resume", "r"]);
    wait_until("the model is told", || world.model.count() == 2);
    fs::remove_file(hold).unwrap();
    running.wait().ok();
    assert_eq!((world.git("show work:b.txt"), world.model.count()), ("b".into(), 3));
}

#[test]
fn a_kill_during_a_repair_uses_up_no_try() {
    let world = repository();
    world.model.answers(|request| if request.index == 2 { done().silent() } else { answer(request) });
    let script = "return child('b', `printf 'b\\\\nBAD once\\\\n' > b.txt`, { tries: 2 })";
    let running = start_in(&world, "", script, &["--check", NO_BAD_LINE]);
    wait_until("the child is sent back", || world.model.count() == 3);
    drop(running);
    resume(&world, &[]).ok();
    assert_eq!(world.git("show work:b.txt"), "b");
}

/// Git removes its lock files on SIGTERM, but not on SIGKILL or a loss of power.
#[test]
fn a_ref_lock_left_by_a_kill_loses_no_change_and_is_named() {
    let world = repository();
    world.git("branch work");
    let lock = world.file(".git/refs/heads/work.lock", "");
    land(&world, "return child('b', 'touch b')", &[]).fails().stderr.has("work.lock");
    fs::remove_file(lock).unwrap();
    resume(&world, &[]).ok();
    assert_eq!((landed(&world), world.model.count()), (vec!["b".into()], 2));
}
