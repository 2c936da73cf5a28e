//! Long runs: resume, reuse and limits.

mod limits;
mod preview;
mod resume;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::*;

const JOURNAL: &str = "../dsh/qdsh/runs/r/journal.jsonl";
const ID: [&str; 2] = ["--run-id", "r"];

fn fan_out(count: usize) -> String {
    format!("return parallel(Array.from({{ length: {count} }}, (_, n) => () => agent('item ' + n)))")
}

fn uppercase(request: &Request) -> Reply {
    text(request.prompt().to_uppercase())
}

/// Resumes the run `r`, and gives the prompts that the model was asked.
fn resume(world: &World, flags: &[&str]) -> (Run, Vec<String>) {
    let before = world.model.requests().len();
    let run = world.run(&[&["workflow", "resume", "r"], flags].concat());
    (run, world.model.requests()[before..].iter().map(|request| request.prompt().to_owned()).collect())
}
