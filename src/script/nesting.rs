//! Measures how deeply JavaScript or TypeScript nests, since oxc recurses on it with no check of its own.

mod scanner;

use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use self::scanner::{BRACKET, Scanner};
use super::{Fault, line_at};

const MAX_TOKENS: usize = 20_000;
/// Several times what an unoptimised build uses. Pages that are never touched cost nothing.
const STACK_PER_TOKEN: usize = 8 << 10;
/// The stack that a JavaScript thread has to spare.
const SPARE_STACK: usize = 2 << 20;

/// The nesting of a source that is within the limit.
#[derive(Clone, Copy)]
pub(crate) struct Nesting(usize);

impl Nesting {
    pub(crate) fn measure(path: &Path, source: &str) -> Result<Self, Fault> {
        let mut scanner = Scanner::new(source);
        while scanner.step().is_some() {
            if scanner.deepest > MAX_TOKENS {
                let message = format!(
                    "the code nests too deeply: the limit is {} levels of brackets, or {MAX_TOKENS} tokens in one \
                     expression; split it up",
                    MAX_TOKENS / BRACKET
                );
                let line = Some(line_at(source, scanner.at) as u32);
                return Err(Fault { message, file: path.display().to_string(), line });
            }
        }
        Ok(Self(scanner.deepest))
    }

    /// Runs `parse` on a stack that has room for this nesting.
    pub(crate) fn with_stack<T: Send>(self, parse: impl FnOnce() -> T + Send) -> T {
        let needed = self.0 * STACK_PER_TOKEN;
        if needed <= SPARE_STACK {
            return parse();
        }
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(needed + SPARE_STACK).spawn_scoped(scope, parse);
            parser.expect("a thread can start").join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}
