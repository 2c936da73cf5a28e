//! What bounds a run: its budgets, its guards, and the provider's balance and rate limit.

use super::*;

#[test]
fn a_402_stops_the_run_and_resume_tries_one_child_first() {
    let world = World::new();
    let refused = Counter::default();
    world.model.answers(move |request| {
        if request.index < 5 {
            return uppercase(request);
        }
        // Once all four slots hold a request that will be refused, the five answers have been received.
        refused.barrier(4);
        status(402, "no balance")
    });
    let run = world.workflow(&fan_out(60), &["--run-id", "r", "--concurrency", "4"]);
    run.exits(1).stderr.has("no balance").has("qdsh workflow resume r");
    assert_eq!((run.stdout.len(), world.model.count()), (0, 5 + 4));
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.exits(1).stdout.len(), asked.len()), (0, 1));
    world.model.answers(uppercase);
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.ok().json()[59].clone(), asked.len()), (json!("ITEM 59"), 55));
}

#[test]
fn progress_gives_the_cause_of_a_failure_and_blames_no_child_for_a_stop() {
    let world = World::new();
    world.model.answers(|request| match request.prompt() {
        "a" => status(400, "out of cheese"),
        _ => status(402, "no balance"),
    });
    let run = world.workflow("await agent('a'); await agent('b')", &[]);
    run.exits(1).stderr.has("[agents 1/1] failed a: the provider answered HTTP 400: out of cheese\n");
    run.stderr.has("2 agents, 1 failed, 1 unfinished").lacks("failed b");
}

#[test]
fn a_run_that_hits_a_limit_keeps_its_answers_and_resumes_once_the_limit_is_raised() {
    let world = World::new();
    world.model.steps([done().usage(9000, 0, 1000)]);
    world
        .workflow(&fan_out(10), &["--run-id", "r", "--max-agents", "3"])
        .exits(1)
        .stderr
        .has("resume r --max-agents 10");
    assert_eq!((world.model.requests().len(), resume(&world, &[]).1.len()), (3, 0));
    let (run, asked) = resume(&world, &["--max-agents", "10", "--max-tokens", "50500", "--concurrency", "1"]);
    run.exits(1).stderr.has("--max-tokens");
    assert_eq!((asked.len(), resume(&world, &[]).1.len()), (2, 0));
    assert_eq!(resume(&world, &["--max-tokens", "105000"]).0.ok().json().as_array().unwrap().len(), 10);
}

#[test]
fn a_child_that_never_ends_is_cut_off_at_the_budget() {
    let world = World::new();
    world.model.answers(|_| read("absent").usage(3000, 0, 7000));
    world.workflow(&fan_out(1), &["--max-tokens", "65000"]).exits(1).stderr.has("--max-tokens");
    assert_eq!(world.model.requests().len(), 6);
}

fn with_one_retry() -> World {
    World::new().patch(
        "- id: llm-deepseek\n  config: { retryPolicy: { maxRetries: 1, backoff: { initialDelayMs: 1 } } }",
    )
}

#[test]
fn a_429_uses_up_no_retry_while_other_requests_are_answered() {
    let world = with_one_retry();
    let (arrived, refusals_left) = (Counter::default(), Mutex::new(HashMap::new()));
    world.model.answers(move |request| {
        // Of the first 30 children, three are answered and the others are refused twice.
        arrived.barrier(30);
        let mut refusals_left = refusals_left.lock();
        let refusals = if (3..30).contains(&request.index) { 2 } else { 0 };
        match refusals_left.entry(request.prompt().to_owned()).or_insert(refusals) {
            0 => uppercase(request),
            left => {
                *left -= 1;
                status(429, "slow down")
            }
        }
    });
    let answers: Value = (0..60).map(|n| format!("ITEM {n}")).collect();
    assert_eq!(world.workflow(&fan_out(60), &["--concurrency", "30"]).ok().json(), answers);
    assert_eq!(world.model.count(), 60 + 27 * 2);
}

#[test]
fn after_a_429_the_retry_waits_for_the_request_in_flight() {
    let world = with_one_retry();
    let (arrived, answered) = (Counter::default(), Counter::default());
    world.model.answers(move |request| {
        arrived.barrier(2);
        match request.index {
            0 => {
                // Gives a premature retry time to arrive. A correct run passes however long this takes.
                std::thread::sleep(std::time::Duration::from_millis(100));
                answered.increment();
                done()
            }
            1 => status(429, "slow down"),
            _ if answered.get() == 0 => status(400, "the retry came too early"),
            _ => done(),
        }
    });
    assert_eq!(world.workflow(&fan_out(2), &[]).ok().json(), json!(["done", "done"]));
}

#[test]
fn agent_type_picks_a_preset_and_the_guards_of_the_run_still_hold() {
    let world = World::new();
    world.file("strict/agent.cordis.yml", "- name: ./guard.mjs");
    world.file(
        "strict/guard.mjs",
        "export default ctx => { ctx.get('tools').guard(() => 'not under strict') }",
    );
    world.model.steps([write("a", "x"), echo()]);
    let run = world
        .workflow("return agent('go', { agentType: 'standard', effort: 'low' })", &["--preset", "./strict"]);
    run.ok().stdout.has("not under strict");
    let request = &world.model.requests()[0];
    assert!(request.tool_names().contains(&"write") && request.body["reasoning_effort"] == "low");
    world
        .workflow("return parallel([() => agent('go', { agentType: 'absent' })])", &[])
        .exits(1)
        .stderr
        .has("absent");
}
