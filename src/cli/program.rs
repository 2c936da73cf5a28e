//! qdsh in the place of `node`. Plugins start their scripts with `process.execPath`, which is this binary.

use std::ffi::OsString;
use std::path::{Path, is_separator};
use std::process::ExitCode;

use super::{Error, process};
use crate::base::{Environment, Home, Warnings};
use crate::config::{Profile, credential_store};

const EXTENSIONS: [&str; 6] = ["js", "mjs", "cjs", "ts", "mts", "cts"];
/// The flags of Node that qdsh's own command line does not have. `js/node/internal/program/flags.js` reads them.
const FLAGS: &str = "- -C -e -p -pe -r -v --check --conditions --disable-warning --enable-source-maps --env-file \
    --env-file-if-exists --eval --expose-gc --import --input-type --loader --no-deprecation --no-warnings \
    --preserve-symlinks --print --require --stack-size --unhandled-rejections";
const FLAG_FAMILIES: [&str; 6] =
    ["--experimental-", "--no-experimental-", "--inspect", "--max-old-space", "--trace-", "--use-"];

/// The arguments of this process. A plugin restarts its host as `execPath argv[1] ...`, and both of those are qdsh.
pub(super) fn arguments() -> Vec<OsString> {
    let mut args = std::env::args_os().skip(1).peekable();
    args.next_if(|first| {
        Path::new(first).is_absolute()
            && std::env::current_exe().and_then(|qdsh| same_file::is_same_file(qdsh, first)).unwrap_or(false)
    });
    args.collect()
}

/// Whether the arguments are meant for `node`. What names a profile or is a message keeps that meaning.
pub(super) fn is_requested(args: &[OsString]) -> bool {
    let Some(first) = args.first().map(|first| first.to_string_lossy()) else { return false };
    if first.starts_with('-') {
        let flag = first.split('=').next().unwrap_or_default();
        return FLAGS.split(' ').any(|known| known == flag)
            || FLAG_FAMILIES.iter().any(|family| flag.starts_with(family));
    }
    let path = Path::new(&*first);
    let has_extension = path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
    let is_path = first.contains(is_separator);
    if is_path && !first.contains(char::is_whitespace) && (has_extension || path.is_absolute()) {
        return true;
    }
    let is_profile = || Home::of_process().is_ok_and(|home| Profile::exists(&home, &first));
    // Node adds `.js` to a path that needs it.
    let exists = || path.is_file() || (is_path && path.with_added_extension("js").is_file());
    (is_path || has_extension) && exists() && !is_profile()
}

/// Returns only on a failure, since the script ends the process.
pub(super) fn run(args: Vec<OsString>) -> ExitCode {
    let ended = process::run(async {
        let env = Environment::of_process(credential_store, Warnings::new(|_| {}))?;
        let failure = match env.var("QDSH_NODE") {
            Some(node) => crate::plugin::run_in_node(node, &args),
            None => {
                let env = env.without_dotenv().with_warnings(Warnings::new(|text| eprintln!("{text}")));
                crate::plugin::run_program(env, &args).await
            }
        };
        Err::<(), Error>(failure.into())
    });
    if let Err(error) = ended {
        eprintln!("error: {}", error.message);
    }
    ExitCode::FAILURE
}
