//! `session_search` over 10,000 stored sessions, beside ripgrep on the same logs.

use serde_json::json;

use crate::Case;
use crate::measure::Program;
use crate::support::*;
use crate::work::{read_file, steps, workspace};

pub const CASES: &[Case] = &[("sessions", search)];

const SESSIONS: usize = 10_000;
const SESSIONS_FOLDER: &str = "../dsh/qdsh/sessions";
const TOOLS: &str = "- insert: [{ id: tool-session-query, name: '@deepseek-ai/dsh-tool-session-query' }]";

/// Copies of a session of three steps. The task of every thousandth has the rare words.
fn stored_sessions() -> World {
    let world = workspace();
    steps(&Program::qdsh(), &world, 3, None, read_file);
    let lines: Vec<_> = world.session_log().iter().map(|line| format!("{line}\n")).collect();
    let (log, id) = (lines.concat(), world.session_log()[0]["id"].as_str().unwrap().to_owned());
    std::fs::remove_dir_all(world.path(SESSIONS_FOLDER)).unwrap();
    for n in 0..SESSIONS {
        let task = if n % 1000 == 0 { "Mend the Kettle, 修复水壶." } else { "Work." };
        let copy = log.replace(&id, &format!("copy-{n}")).replace(r#""Work.""#, &format!("{task:?}"));
        world.file(&format!("{SESSIONS_FOLDER}/copy-{n}/session.jsonl"), copy);
    }
    world
}

/// qdsh's figures are those of a whole turn with one search.
fn search() {
    let world = stored_sessions();
    let (patch, folder) = (world.file("../tools.yml", TOOLS), world.path(SESSIONS_FOLDER));
    for (what, query, count) in
        [("a rare word", "kettle", 10), ("Chinese", "水壶", 10), ("a word in each", "value1", SESSIONS)]
    {
        let work = format!("Search {SESSIONS} sessions for {what}");
        world.model.steps([call("session_search", json!({ "query": query })), echo()]);
        Program::qdsh().report(&work, |program| {
            let args = ["headless", "--patch", patch.to_str().unwrap(), "Search."];
            let cost = program.run(&world, &args, &format!("Matching sessions: {count}"));
            // The next search would find this one.
            let sessions = std::fs::read_dir(&folder).unwrap().flatten();
            let own = sessions.filter(|entry| !entry.file_name().to_string_lossy().starts_with("copy-"));
            own.for_each(|entry| std::fs::remove_dir_all(entry.path()).unwrap());
            cost
        });
        if let Some(ripgrep) = Program::ripgrep() {
            // `--count` reads each log to its end, as a ranking must, and prints little.
            let args = ["--no-ignore", "--ignore-case", "--count", query, folder.to_str().unwrap()];
            ripgrep.report(&work, |program| program.run(&world, &args, "copy-0"));
        }
    }
}
