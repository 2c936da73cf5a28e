//! What goes wrong around qdsh: the provider, the disk, pipes, signals and other processes.

mod continuing;
mod leftovers;
mod machine;
mod outages;
mod oversized_input;
mod provider_errors;
#[cfg(unix)]
mod signals;
mod storage;
mod storm;

use std::collections::{HashMap, HashSet};
use std::fs;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::*;

const RUN: [&str; 5] = ["workflow", "run", "flow.js", "--run-id", "r"];
const RESUME: [&str; 3] = ["workflow", "resume", "r"];

fn fan_out(count: usize) -> String {
    format!("return pipeline([...Array({count}).keys()], n => agent(String(n)))")
}

fn answers(count: usize) -> Value {
    (0..count).map(|n| format!("answer {n}")).collect()
}

fn answer(request: &Request) -> Reply {
    text(format!("answer {}", request.prompt()))
}

fn times_asked(world: &World, prompt: &str) -> usize {
    world.model.requests().iter().filter(|request| request.prompt() == prompt).count()
}
