//! A child that repeats itself.

use serde_json::json;

use crate::support::*;

#[test]
fn a_child_that_repeats_one_call_with_one_result_is_ended() {
    let world = World::new();
    world.model.only_count();
    world.model.answers(|_| read("absent"));
    world.workflow("return agent('go')", &[]).stderr.has("same results for 200 steps");
    assert_eq!(world.model.count(), 201);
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
