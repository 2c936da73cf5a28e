//! What must hold of each parser, whatever bytes it is given. A check panics when it does not.
//!
//! The targets in `.fuzz/` call these, and so do the tests below. Both start from `tests/fixtures/parsers/`:
//!
//! ```sh
//! cargo fuzz run --fuzz-dir .fuzz --sanitizer none yaml -- -seed_inputs=tests/fixtures/parsers/yaml -max_total_time=600
//! ```

pub use crate::config::fuzz::{settings, yaml};
pub use crate::features::hooks::fuzz::hooks;
pub use crate::features::lsp::fuzz::lsp_stream;
pub use crate::features::terminal::pty::fuzz::terminal_output;
pub use crate::install::fuzz::archive;
pub use crate::llm::fuzz::{chat_stream, messages_stream, responses_stream};
pub use crate::script::fuzz::header;
pub use crate::session::fuzz::log;
pub use crate::session::import::fuzz::dsh_log;
pub use crate::session::query::fuzz::search;
pub use crate::workflow::fuzz::journal;
use crate::{base, cli, config, features, install, llm, plugin, script, serve, services, workflow};

/// Says whether the parser took its input.
type Check = fn(&[u8]) -> bool;

/// Lets small parsers share a target. Each part of the input starts with a line `=== NAME`, which picks its check.
fn by_name(bytes: &[u8], checks: &[(&str, Check)]) -> bool {
    let bytes = [b"\n".as_slice(), bytes].concat();
    let starts: Vec<_> = memchr::memmem::find_iter(&bytes, "\n=== ").chain([bytes.len()]).collect();
    let parts = starts.windows(2).map(|part| &bytes[part[0]..part[1]]);
    let accepted = parts.filter(|part| {
        checks
            .iter()
            .any(|(name, check)| part.strip_prefix(format!("\n=== {name}\n").as_bytes()).is_some_and(check))
    });
    accepted.count() == checks.len()
}

/// The small files that people write.
pub fn user_files(bytes: &[u8]) -> bool {
    by_name(
        bytes,
        &[
            ("dotenv", base::fuzz::dotenv),
            ("stored_keys", config::fuzz::stored_keys),
            ("skill", features::skills::fuzz::skill),
            ("agent", workflow::fuzz::agent),
            ("file_list", workflow::fuzz::file_list),
            ("packages", install::fuzz::packages),
            ("npmrc", install::fuzz::npmrc),
            ("git_config", services::fs::fuzz::git_config),
        ],
    )
}

/// Text that a model writes or a person types.
pub fn free_text(bytes: &[u8]) -> bool {
    by_name(
        bytes,
        &[
            ("markdown", cli::fuzz::markdown),
            ("mentions", serve::fuzz::mentions),
            ("edit", services::fs::fuzz::edit),
            ("nesting", script::fuzz::nesting),
            ("typescript", script::fuzz::typescript),
        ],
    )
}

/// Bedrock's event stream, HTTP, a terminal's keys, git's index and output, and the log of a plugin's storage.
pub fn binary_formats(bytes: &[u8]) -> bool {
    by_name(
        bytes,
        &[
            ("converse_frames", llm::fuzz::converse_frames),
            ("converse_events", llm::fuzz::converse_events),
            ("http", plugin::fuzz::http),
            ("git_index", services::fs::fuzz::git_index),
            ("keys", cli::fuzz::keys),
            ("git_diff", workflow::fuzz::git_diff),
            ("git_merge", workflow::fuzz::git_merge),
            ("git_status", workflow::fuzz::git_status),
            ("git_commit", workflow::fuzz::git_commit),
            ("git_worktrees", workflow::fuzz::git_worktrees),
            ("git_version", workflow::fuzz::git_version),
            ("storage", services::storage::fuzz::storage),
        ],
    )
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    const ROUNDS: u64 = 500;
    const PIECES: &[&str] =
        &["\n", "\r", "\t", " ", "\"", "\\", "[", "{", "#", "../", "é", "\u{feff}", "9999999999999999999"];

    fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
        let start = rng.usize(..=bytes.len());
        let span = start..bytes.len().min(start + rng.usize(..12));
        let mut lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
        let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        match rng.u8(..6) {
            0 => drop(bytes.drain(span)),
            1 => bytes.insert(start, rng.u8(..)),
            2 => bytes.truncate(start),
            3 => {
                lines.insert(to, lines[from]);
                *bytes = lines.join(&b'\n');
            }
            _ => drop(bytes.splice(start..start, PIECES[rng.usize(..PIECES.len())].bytes())),
        }
    }

    /// The sample must be taken, or damage to it would show little.
    fn survives_damage(check: super::Check, sample: &[u8]) {
        assert!(check(sample), "the sample is refused");
        for seed in 0..ROUNDS {
            let (mut rng, mut bytes) = (Rng::with_seed(seed), sample.to_vec());
            (0..rng.u8(1..4)).for_each(|_| damage(&mut bytes, &mut rng));
            let outcome = std::panic::catch_unwind(|| check(&bytes));
            assert!(outcome.is_ok(), "seed {seed}: {}", bytes.escape_ascii());
        }
    }

    macro_rules! test_each {
        ($($name:ident),*) => {$(
            #[test]
            fn $name() {
                survives_damage(super::$name, include_bytes!(concat!("../tests/fixtures/parsers/", stringify!($name))));
            }
        )*};
    }

    test_each!(
        hooks,
        yaml,
        settings,
        header,
        chat_stream,
        messages_stream,
        responses_stream,
        lsp_stream,
        log,
        search,
        terminal_output,
        dsh_log,
        journal,
        archive,
        user_files,
        free_text,
        binary_formats
    );
}
