//! Rate limits, outages, cut streams and kills, all in one run.

use std::sync::Arc;

use super::*;

const STEPS: usize = 4;
const WIDTH: usize = 16;
/// A request is tried six times, and once more after a probe passes. One more fault would rightly cost its child.
const MAX_FAULTS: usize = 6;

#[derive(Default)]
struct Weather {
    /// Replies that were sent whole, by child and step.
    delivered: HashMap<(String, usize), usize>,
    /// Faults, by child and step.
    failed: HashMap<(String, usize), usize>,
    /// Requests left to refuse in this outage.
    down_for: usize,
    outages: usize,
}

fn storm(children: usize, kills: usize, seed: u64) {
    let world = World::new().patch(
        "- id: llm-deepseek\n  config: { retryPolicy: { backoff: { initialDelayMs: 1, maxDelayMs: 20 } } }",
    );
    world.file("flow.js", fan_out(children));
    world.model.only_count();
    let (weather, random) =
        (Arc::new(Mutex::new(Weather::default())), Mutex::new(fastrand::Rng::with_seed(seed)));
    let (shared, needed) = (weather.clone(), children * STEPS);
    world.model.answers(move |request| {
        let (mut weather, roll) = (shared.lock(), random.lock().u8(..100));
        // A child that was killed as it answered is asked once more, so there may be more replies than are needed.
        if weather.outages < 3 && weather.delivered.len() > (weather.outages + 1) * needed / 4 {
            (weather.down_for, weather.outages) = (WIDTH * 8, weather.outages + 1);
        }
        let key = (request.prompt().to_owned(), request.step());
        let may_fail = weather.failed.get(&key).is_none_or(|&faults| faults < MAX_FAULTS);
        let fault = match roll {
            // A probe has no tools. It ends the outage, which would otherwise last as long as its pauses.
            _ if request.tool_names().is_empty() => {
                weather.down_for = 0;
                return done();
            }
            _ if may_fail && weather.down_for > 0 => status(503, "down"),
            0..5 if may_fail => status(429, "slow down"),
            5..8 if may_fail => text("wrong").cut(),
            _ => {
                *weather.delivered.entry(key).or_default() += 1;
                return if request.step() + 1 < STEPS {
                    read(&format!("absent-{}", request.step()))
                } else {
                    answer(request)
                };
            }
        };
        weather.down_for = weather.down_for.saturating_sub(1);
        *weather.failed.entry(key).or_default() += 1;
        fault
    });

    let mut random = fastrand::Rng::with_seed(seed);
    let mut points: Vec<_> = (0..kills).map(|_| random.usize(1..needed * 9 / 10)).collect();
    points.sort_unstable();
    let mut running = world.spawn(&RUN);
    for point in points {
        wait_until("the run has got further", || weather.lock().delivered.len() >= point);
        running.signal(Signal::KILL);
        drop(running.wait());
        running = world.spawn(&RESUME);
    }
    assert_eq!(running.wait_at_most(std::time::Duration::from_secs(600)).ok().json(), answers(children));
    let Weather { delivered, outages, failed, .. } = &*weather.lock();
    let faults: usize = failed.values().sum();
    let repeated = delivered.values().sum::<usize>() - needed;
    println!(
        "{children} children, {needed} replies, {faults} faults, {outages} outages, {kills} kills: {repeated} paid again"
    );
    assert!(*outages == 3 && repeated <= kills * WIDTH, "{repeated} replies were paid for again");
}

#[test]
fn a_storm_loses_no_child_and_pays_again_only_for_requests_in_flight() {
    storm(60, 2, 1);
}

#[test]
#[ignore = "takes about a minute"]
fn so_does_a_storm_over_a_thousand_children() {
    storm(1000, 10, 2);
}
