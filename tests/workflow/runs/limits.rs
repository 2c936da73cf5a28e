//! What bounds a run: its budgets, its guards, and the provider's balance and rate limit.

use super::*;

#[test]
fn an_empty_account_stops_the_run_and_one_child_probes_it() {
    let world = World::new();
    world.model.answers(|request| if request.index < 5 { shout(request) } else { status(402, "no balance") });
    let run = world.workflow(&each(60), &["--run-id", "r", "--concurrency", "4"]);
    run.exits(1).stderr.has("no balance").has("qdsh workflow resume r");
    assert!(run.stdout.is_empty() && world.model.requests().len() <= 9);
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.exits(1).stdout.len(), asked.len()), (0, 1));
    world.model.answers(shout);
    let (run, asked) = resume(&world, &[]);
    assert_eq!((run.ok().json()[59].clone(), asked.len()), (json!("ITEM 59"), 55));
}

#[test]
fn limits_keep_the_work_and_hold_until_they_are_raised() {
    let world = World::new();
    world.model.steps([done().usage(900, 0, 100)]);
    world
        .workflow(&each(10), &["--run-id", "r", "--max-agents", "3"])
        .exits(1)
        .stderr
        .has("resume r --max-agents 10");
    assert_eq!((world.model.requests().len(), resume(&world, &[]).1.len()), (3, 0));
    let (run, asked) = resume(&world, &["--max-agents", "10", "--max-tokens", "5000", "--concurrency", "1"]);
    run.exits(1).stderr.has("--max-tokens");
    assert_eq!((asked.len(), resume(&world, &[]).1.len()), (2, 0));
    assert_eq!(resume(&world, &["--max-tokens", "10000"]).0.ok().json().as_array().unwrap().len(), 10);
}

#[test]
fn a_child_that_never_ends_is_cut_off_at_twice_the_budget() {
    let world = World::new();
    world.model.answers(|_| read("absent").usage(900, 0, 100));
    world.workflow(&each(1), &["--max-tokens", "3000"]).exits(1).stderr.has("--max-tokens");
    assert_eq!(world.model.requests().len(), 6);
}

#[test]
fn a_provider_that_serves_few_at_once_loses_no_child() {
    let world = World::new().patch(
        "- id: llm-deepseek\n  config: { retryPolicy: { maxRetries: 1, backoff: { initialDelayMs: 1 } } }",
    );
    let serving = Arc::new(AtomicUsize::new(0));
    world.model.answers(move |request| {
        let is_admitted =
            serving.fetch_update(SeqCst, SeqCst, |count| (count < 3).then_some(count + 1)).is_ok();
        if !is_admitted {
            return status(429, "slow down");
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
        serving.fetch_sub(1, SeqCst);
        shout(request)
    });
    assert_eq!(world.workflow(&each(60), &["--concurrency", "30"]).ok().json()[59], "ITEM 59");
    assert!(world.model.requests().len() < 150, "{}", world.model.requests().len());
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
