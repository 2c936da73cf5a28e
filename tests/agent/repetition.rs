//! A child that repeats itself.

use serde_json::json;

use crate::support::*;

#[test]
fn a_child_that_repeats_one_call_with_one_result_is_ended() {
    let world = World::new();
    world.model.only_count();
    let (sender, arrivals) = std::sync::mpsc::channel();
    world.model.answers(move |request| {
        sender.send(request.arrived).unwrap();
        read("absent")
    });
    let run = world.workflow("return agent('go')", &[]);
    let (arrivals, repeats) = (Vec::from_iter(arrivals.try_iter()), world.model.count() - 1);
    run.stderr.has(&format!("same results for {repeats} steps"));
    // A call that takes a second may be waiting on purpose, and does not count towards the 200.
    let slow = arrivals.windows(2).filter(|pair| (pair[1] - pair[0]).as_secs() >= 1).count();
    assert!((200..=200 + slow).contains(&repeats), "{repeats} repeats, {slow} of them slow");
}

#[test]
fn a_child_may_poll_a_running_job_for_longer() {
    let world = World::new();
    world.model.answers(|request| match request.step() {
        0 => bash("sleep 600").with("run_in_background", true),
        1..=205 => call("job_output", json!({ "job_id": "bash-1" })),
        _ => echo(),
    });
    world.workflow("return agent('go')", &[]).ok().stdout.has("status: running");
}
