//! The journal of a run, and the answers that `resume` and `--reuse` take from it.

use super::*;

/// The prompts of the children whose answers the journal holds.
fn finished_prompts(journal: &str) -> HashSet<String> {
    let entries: Vec<Value> = journal
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let of_type = |kind: &'static str| entries.iter().filter(move |entry| entry["type"] == kind);
    let is_finished =
        |started: &&Value| of_type("finished").any(|finished| finished["call"] == started["call"]);
    of_type("started")
        .filter(is_finished)
        .map(|started| started["prompt"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_run_killed_anywhere_resumes_to_the_same_result_and_asks_no_finished_child_again() {
    const SCRIPT: &str = "
        const first = await pipeline([...'abcdefgh'], item => agent('one ' + item), before => agent('two ' + before))
        let last = 'start'
        for (const item of first.slice(0, 3)) last = await agent(`three ${item} ${last}`)
        return [first, last]";
    let whole = World::new();
    whole.model.answers(uppercase);
    let expected = whole.workflow(SCRIPT, &[]).ok().json();

    for seed in 0..6 {
        let (world, mut rng) = (World::new(), fastrand::Rng::with_seed(seed));
        world.file("flow.js", SCRIPT);
        let (mut finished, mut command) =
            (HashSet::new(), vec!["workflow", "run", "flow.js", "--run-id", "r", "--concurrency", "3"]);
        for (round, is_last) in [false, false, true].into_iter().enumerate() {
            // A request from a killed process may arrive late, so each process has its own key.
            let key = format!("sk-round-{round}");
            let authorization = format!("Bearer {key}");
            let is_current = move |request: &Request| request.headers["authorization"] == authorization;
            let answered = rng.usize(..(19 - finished.len()).min(10));
            let arrived = Counter::default();
            world.model.answers({
                let (is_current, arrived) = (is_current.clone(), arrived.clone());
                move |request| {
                    let is_answered = is_current(request) && (arrived.increment() < answered || is_last);
                    if is_answered { uppercase(request) } else { uppercase(request).silent() }
                }
            });
            let running = world.spawn_with("DEEPSEEK_API_KEY", &key, &command);
            if is_last {
                assert_eq!(running.wait().ok().json(), expected, "seed {seed}");
            } else {
                arrived.wait_for(answered + 1);
                running.signal(Signal::KILL);
                let _ = running.wait();
            }
            for request in world.model.requests().into_iter().filter(is_current) {
                assert!(!finished.contains(request.prompt()), "seed {seed}: {} ran again", request.prompt());
            }
            let mut journal = world.text(JOURNAL);
            journal.truncate(journal.len() - rng.usize(..40));
            world.file(JOURNAL, &journal);
            (finished, command) = (finished_prompts(&journal), vec!["workflow", "resume", "r"]);
        }
    }
}

#[test]
fn a_replay_keeps_the_order_of_answers_the_random_numbers_and_the_clock() {
    let world = World::new();
    let arrived = Counter::default();
    world.model.answers(move |request| {
        arrived.increment();
        // The four votes are answered last first: each waits for the request that follows the one after it.
        if request.index < 4 {
            arrived.wait_for(7 - request.index);
        }
        text(format!("vote {}", request.index))
    });
    let script = "const order = []
        await pipeline([1, 2, 3, 4], () => agent('vote'), async (vote, n) => { order.push(n, vote); order.push(await agent(`${Math.random()} ${Date.now()}`)) })
        return order";
    let first = world.workflow(script, &ID).ok().json();
    let is_vote = |value: &&str| ("vote 0"..="vote 3").contains(value);
    let votes: Vec<_> = first.as_array().unwrap().iter().filter_map(Value::as_str).filter(is_vote).collect();
    assert_eq!(votes, ["vote 3", "vote 2", "vote 1", "vote 0"]);
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.ok().json(), asked.len()), (first, 0));
    run.stderr.has("8 replayed");
}

#[test]
fn editing_the_script_reruns_only_the_calls_that_changed() {
    let world = World::new();
    world.model.answers(uppercase);
    world
        .workflow(
            "return [await agent('a', { label: 'x' }), await agent('b'), await agent('c')].nope.nope",
            &ID,
        )
        .exits(1);
    world
        .file("../flow.js", "return [await agent('a', { label: 'y' }), await agent('B!'), await agent('c')]");
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.ok().json(), asked), (json!(["A", "B!", "C"]), vec!["B!".to_owned()]));

    std::fs::remove_file(world.path("../flow.js")).unwrap();
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.ok().json(), asked.len()), (json!(["A", "B!", "C"]), 0));
    run.stderr.has("flow.js is gone");
}

#[test]
fn when_a_child_that_edits_files_runs_again_so_do_only_the_children_after_it() {
    let world = World::new();
    let answer = |is_broken: bool| {
        move |request: &Request| match (request.prompt(), request.step()) {
            ("fix b", _) if is_broken => status(400, "no"),
            (prompt, 0) if prompt.starts_with("fix") => write(prompt, "fixed"),
            _ => done(),
        }
    };
    world.model.answers(answer(true));
    world
        .workflow(
            "return pipeline(['a', 'b'], item => agent('fix ' + item), (_, item) => agent('check ' + item))",
            &ID,
        )
        .exits(3);
    world.model.answers(answer(false));
    assert_eq!(resume(&world, &[]).1, ["fix b", "fix b", "check b"]);
    assert_eq!(resume(&world, &[]).1, [""; 0]);
}

#[test]
fn a_resumed_run_keeps_its_workspace_guards_and_sandbox() {
    let world = World::new();
    world.file("guard.mjs", "export default ctx => { ctx.get('tools').guard(exec => exec.name === 'read' ? 'guarded in ' + process.cwd() : undefined) }");
    world.file("guard.yml", "- insert: [{ name: ./guard.mjs }]");
    world.model.steps([status(400, "no")]);
    world
        .workflow(
            "return agent('go')",
            &["--run-id", "r", "--patch", "guard.yml", "--permission", "read-only"],
        )
        .exits(3);
    world.model.steps([read("flow.js"), write("a", "x"), done()]);
    resume(&world, &[]).0.ok();
    world.results()[0].has("guarded in .");
    assert!(!world.exists("a"));
}

#[test]
fn a_live_run_cannot_be_resumed_and_a_corrupt_journal_is_left_alone() {
    let world = World::new();
    world.file("flow.js", fan_out(1));
    world.model.steps([done().silent()]);
    let running = world.spawn(&["workflow", "run", "flow.js", "--run-id", "r"]);
    wait_until("the child asks", || world.model.requests().len() == 1);
    resume(&world, &[]).0.fails().stderr.has("still going on");
    running.signal(Signal::INT);
    running.wait().exits(130).stderr.has("qdsh workflow resume r");
    world.workflow("", &ID).exits(2).stderr.has("already a run");
    world.workflow("", &["--run-id", "../r"]).exits(2).stderr.has("cannot be the id");

    let whole = world.text(JOURNAL);
    for (from, to, cause) in
        [("\"asked\"", "\"as", "journal.jsonl:3"), ("\"version\":2", "\"version\":99", "newer qdsh")]
    {
        let bad = whole.replace(from, to) + "{\"torn";
        world.file(JOURNAL, &bad);
        resume(&world, &[]).0.fails().stderr.has(cause);
        assert_eq!(world.text(JOURNAL), bad);
    }
}

#[test]
fn reuse_requests_only_what_changed_or_failed() {
    let world = World::new();
    let votes = AtomicUsize::new(0);
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("vote", _) => text(format!("vote {}", votes.fetch_add(1, SeqCst))),
        ("mute", _) => text(" "),
        (file, 0) => read(file),
        _ => echo(),
    });
    let script = "return pipeline(['a', 'b', 'vote', 'vote', 'mute'], prompt => agent(prompt))";
    for name in ["a", "b"] {
        world.file(name, "old");
    }
    let first = world.workflow(script, &[]).exits(3).json();
    world.file("b", "new");
    let run = world.workflow(script, &["--reuse", "--max-tokens", "100000"]);
    run.exits(3).stderr.has("reuse saved 5 requests");
    let second = run.json();
    assert_eq!((&second[0], &second[2], &second[3]), (&first[0], &first[2], &first[3]));
    second[1].as_str().unwrap().has("new");
    assert_eq!(world.model.requests().len(), 7 + 2);
}

#[test]
fn the_model_can_resume_a_run_of_its_own() {
    let world = World::new();
    let has_failed_once = AtomicBool::new(false);
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("item 1", _) if !has_failed_once.swap(true, SeqCst) => status(400, "no"),
        (prompt, _) if prompt.starts_with("item") => uppercase(request),
        (_, 0) => call(
            "workflow",
            json!({ "meta": { "name": "test", "description": "A test" }, "script": fan_out(3) }),
        ),
        (_, 1) => call(
            "workflow",
            json!({ "resume": request.last_result().split("resume: \"").nth(1).unwrap().split('"').next() }),
        ),
        _ => echo(),
    });
    world.headless().ok().stdout.has("2 replayed").has("ITEM 1");
    assert_eq!(world.model.requests().len(), 3 + 4);
}

#[test]
fn the_journal_records_the_script_and_whether_each_child_changed_files() {
    let world = World::new();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("write", 0) => write("a", "x"),
        _ => text("I wrote it."),
    });
    let script = "await agent('write')\nawait agent('boast')\n";
    world.workflow(script, &ID).ok();
    let entries: Vec<Value> =
        world.text(JOURNAL).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(entries[1]["source"], script);
    assert_eq!(
        entries.iter().filter_map(|entry| entry["changed"].as_bool()).collect::<Vec<_>>(),
        [true, false]
    );
}
