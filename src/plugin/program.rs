//! Runs a script as `node` would, in a process of its own and with none of dsh's services.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;

use super::port::{Export, Port};
use super::{loader, node, runtime};
use crate::base::{Code, Environment, Failure};

const RUN: Export = Export("node/internal/program/main.js", "run");

/// The script ends the process, so this returns only if the runtime fails.
pub(crate) async fn run_program(env: Arc<Environment>, args: &[OsString]) -> Failure {
    let (port, queue) = Port::new();
    let setup = runtime::Setup {
        port: port.clone(),
        queue,
        env,
        loaded: loader::Loaded::default(),
        extend: Box::new(node::install_program),
        is_program: true,
        plugins: "the script",
    };
    if let Err(error) = runtime::spawn(setup) {
        port.stop(format!("cannot start the script's thread: {error}"));
    }
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let ended = port.call_json(RUN, &args).await;
    ended.err().unwrap_or_else(|| Failure::new(Code::PluginError, "the script's runtime ended early"))
}

/// Hands the script to the user's own Node. Returns only if that cannot start.
pub(crate) fn run_in_node(node: &str, args: &[OsString]) -> Failure {
    let is_qdsh = which::which(node).is_ok_and(|node| {
        std::env::current_exe().and_then(|qdsh| same_file::is_same_file(qdsh, node)).unwrap_or(false)
    });
    let cause = match is_qdsh {
        true => "that is qdsh itself".to_owned(),
        false => node::replace_process(Command::new(node).args(args)).to_string(),
    };
    Failure::new(
        Code::PluginError,
        format!("cannot start QDSH_NODE={node}: {cause}; give the path of Node, or unset it"),
    )
}
