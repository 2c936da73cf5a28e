//! A provider that fails some of the requests of a large run.

use super::*;

fn fault(rng: &mut fastrand::Rng) -> Reply {
    let raw = |event: &str| Reply::raw([event.to_owned()]);
    match rng.u8(..20) {
        0..5 => status(429, "slow down"),
        5..9 => status(500, "broken"),
        9..12 => text("wrong").cut(),
        12..14 => write("wrong", "").cut(),
        14..16 => raw(r#"data: {"choices":[{"delta":{"content":"wro"#),
        16..18 => raw(r#"data: {"choices":7}"#),
        _ => raw("<html>Bad gateway</html>"),
    }
}

/// Each child makes two requests. A quarter of all attempts fail, up to three times in a row.
fn children_survive_a_mix_of_faults(count: usize) {
    let world = World::new().patch(
        "- id: llm-deepseek\n  config: { retryPolicy: { maxRetries: 3, backoff: { initialDelayMs: 1 } } }",
    );
    let (attempts, faults) = (Mutex::new(HashMap::new()), Counter::default());
    let injected = faults.clone();
    world.model.only_count();
    world.model.answers(move |request| {
        let key = request.prompt().parse::<u64>().unwrap() * 2 + request.step() as u64;
        let attempt = *attempts.lock().entry(key).and_modify(|count| *count += 1).or_insert(0);
        let mut rng = fastrand::Rng::with_seed(key * 4 + attempt);
        match request.step() {
            _ if attempt < 3 && rng.u8(..4) == 0 => {
                injected.increment();
                fault(&mut rng)
            }
            0 => read("absent"),
            _ => answer(request),
        }
    });
    assert_eq!(world.workflow(&fan_out(count), &["--concurrency", "64"]).ok().json(), answers(count));
    assert_eq!(world.model.count(), 2 * count + faults.get());
    assert!(faults.get() > count / 4 && !world.exists("wrong"));
}

#[test]
fn a_hundred_children_survive_a_mix_of_faults() {
    children_survive_a_mix_of_faults(100);
}

#[test]
#[ignore = "takes several seconds"]
fn a_thousand_children_survive_a_mix_of_faults() {
    children_survive_a_mix_of_faults(1000);
}

/// On a busy machine a healthy reply may time out too, so retries have no limit and requests are not counted.
#[test]
fn children_survive_streams_that_go_silent() {
    let world = World::new().patch(
        "- id: llm-deepseek
  config: { streamIdleTimeoutMs: 150, retryPolicy: { mode: always, backoff: { initialDelayMs: 1, maxDelayMs: 10 } } }",
    );
    let asked = Mutex::new(HashSet::new());
    world.model.answers(move |request| {
        let is_first_attempt = asked.lock().insert(request.prompt().to_owned());
        if is_first_attempt { text("wrong").silent() } else { answer(request) }
    });
    assert_eq!(world.workflow(&fan_out(8), &[]).ok().json(), answers(8));
}
