//! What must hold of each parser, whatever bytes it is given. A check panics when it does not.
//!
//! The targets in `.fuzz/` call these, and so do the tests below. Both start from `tests/fixtures/parsers/`:
//!
//! ```sh
//! cargo fuzz run --sanitizer none yaml -- -seed_inputs=tests/fixtures/parsers/yaml -max_total_time=600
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

    /// `check` says whether the parser took its input. The sample must be taken, or damage to it would show little.
    fn survives_damage(check: fn(&[u8]) -> bool, sample: &[u8]) {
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
        archive
    );
}
