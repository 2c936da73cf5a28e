//! What becomes of queued input when a turn is cancelled or fails.

use super::hooks::{use_tool, with_plugin};
use crate::support::*;

#[test]
fn input_that_never_enters_the_history_is_logged() {
    for listener in [
        "throw new Error('boom')",
        "return { kind: 'reject' }",
        "agent.cancel(); return new Promise(() => {})",
    ] {
        let world = with_plugin(&format!("ctx.on('agent/pre-step', ({{ agent }}) => {{ {listener} }})"));
        let _failed = world.run(&["headless", "REMEMBER"]);
        let log = world.session_log();
        let discarded = log.iter().filter(|event| event["type"] == "agent/inbox/discarded");
        let texts: Vec<_> = discarded.map(|event| &event["data"]["message"]["content"][0]["text"]).collect();
        assert_eq!(texts, ["REMEMBER"], "{listener}");
        assert_eq!(world.model.count(), 0);
    }
}

#[test]
fn the_notice_of_a_finished_job_outlasts_a_cancel() {
    let world = with_plugin(
        "let announced
         const notice = new Promise(resolve => { announced = resolve })
         ctx.on('agent/inbox/inserted', ({ message }) => { if (message.source.form === 'notice') announced() })
         tool('stop', async (_, { agent }) => {
           await notice
           agent.inject(say('STALE'))
           agent.cancel()
           agent.followup(say('AGAIN'))
         })",
    );
    let job = bash("true").with("run_in_background", true);
    world.turn([job.and(use_tool("stop")), done()]).ok();
    world.model.requests()[1].user_text().has("bash-1").has("AGAIN").lacks("STALE");
}

#[test]
fn headless_waits_for_a_turn_that_is_queued_right_after_a_cancel() {
    let world = with_plugin(
        "tool('stop', (_, { agent }) => {
           agent.cancel()
           // The cancelled turn ends meanwhile, on another thread.
           for (const end = Date.now() + 100; Date.now() < end; );
           agent.followup(say('AGAIN'))
         })",
    );
    assert_eq!(world.turn([use_tool("stop"), done()]).ok().stdout, "done\n");
}
