//! The loop of a run: takes the script's calls, and hands back the answers.

use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::Value;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::Run;
use crate::script::{Output, SeedAndClock};
use crate::session::now_ms;
use crate::workflow::journal::Entry;
use crate::workflow::{Progress, Stop, start_script};

/// A power cut loses at most this much of the journal.
const SYNC_EVERY: Duration = Duration::from_secs(1);

impl Run {
    pub(super) async fn serve(&mut self) -> Result<Value, Stop> {
        let (header, context) = (&self.header, self.context.clone());
        let tick = SeedAndClock { seed: header.seed, now_ms: header.created_at };
        let mut worker = start_script(&self.planner.script, &header.args, tick, &context.limits)?;
        let mut sync = interval_at(Instant::now() + SYNC_EVERY, SYNC_EVERY);
        sync.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // The script gets one answer at a time, so that the order of its calls is reproducible on resume.
        let mut is_idle = false;
        loop {
            let is_probing = self.is_probing();
            tokio::select! {
                output = worker.next() => match output {
                    Output::Call { id, request, line } => self.enqueue(id, request, line).await?,
                    Output::Phase(title) => {
                        self.report(Progress::Phase(&title));
                        context.events.phase(&title);
                    }
                    Output::Log(text) => {
                        self.report(Progress::Log(&text));
                        context.events.log(&text);
                        self.journal.add(&Entry::Log { at: now_ms(), text });
                    }
                    Output::Threw(throw) => {
                        self.journal.add(&Entry::Threw(throw.clone()));
                        self.summary.throws.add(throw);
                    }
                    Output::Idle => is_idle = true,
                    Output::Returned(value) => return Ok(serde_json::from_str(value.get()).map_err(io::Error::from)?),
                    Output::Failed(fault) => return Err(fault.into()),
                },
                Some(done) = self.running.next() => self.finish_child(done)?,
                () = context.accounting.answered.cancelled(), if is_probing => {}
                () = context.permits.released() => {}
                _ = sync.tick() => self.sync_in_background(),
            }
            // Start children only once the script is idle, so that an invalid call later in the batch costs no request.
            if !is_idle {
                continue;
            }
            // Answers go first, since the calls that follow from them come before those that wait.
            if let Some(answer) = self.past.replay.next() {
                answer.send(&mut worker, self.header.seed)?;
                self.waiting.note_answer();
                is_idle = false;
                continue;
            }
            self.admit().await?;
            self.journal.flush()?;
            if let Some(stop) = self.stop.take_if(|_| self.running.is_empty()) {
                return Err(stop);
            }
        }
    }

    fn sync_in_background(&mut self) {
        if let Some(sync) = self.journal.syncer() {
            // The result is ignored: a disk error will also fail the next write, or the final sync.
            tokio::task::spawn_blocking(sync);
        }
    }
}
