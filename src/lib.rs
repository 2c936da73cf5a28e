//! qdsh runs coding agents and workflow scripts. It is compatible with DeepSeek Harness.
//!
//! The interface is the command line, and the library exports only its entry point.
//! A module may use those listed below it, and no others:
//!
//! | Module | Job |
//! | --- | --- |
//! | `cli` | The command line |
//! | `serve` | What front ends drive, and the SDK, ACP and web servers |
//! | `install` | Packages from folders, tarballs, git and npm |
//! | `harness` | Rows become a running harness |
//! | `plugin` | The plugin thread, for `!!js` and JavaScript plugins |
//! | `features` | The native rows |
//! | `workflow` | A run and its children |
//! | `services` | What features, plugins, workflows and front ends share: files, commands, jobs, questions |
//! | `agent` | The loop, scopes, hooks and the tool pipeline |
//! | `session` | Events, the log and the history |
//! | `llm` | Messages, wire formats and retries |
//! | `script` | QuickJS, and the confined worker |
//! | `sandbox` | Policy, confinement and process trees |
//! | `config` | YAML with positions, rows and patches |
//! | `base` | Failures, messages about files, the environment and the HTTP client |

mod agent;
mod base;
mod cli;
mod config;
mod features;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod harness;
mod install;
mod llm;
mod plugin;
mod sandbox;
mod script;
mod serve;
mod services;
mod session;
mod workflow;

use std::process::ExitCode;

/// Runs qdsh with the arguments of this process.
///
/// Call it first thing in `main`: qdsh starts its own executable again as a launcher and as a script worker.
pub fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(role) if role == sandbox::LAUNCHER_ARG => sandbox::run_launcher(),
        Some(role) if role == sandbox::WRAPPER_ARG => sandbox::run_wrapper(),
        Some(role) if role == sandbox::PROBE_ARG => sandbox::run_probe(),
        Some(role) if role == script::WORKER_ARG => script::run_worker(),
        _ => cli::main(),
    }
}
