//! Generates a string that matches a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_BYTES: usize = 1 << 16;

/// Each repetition is taken `repeats` times, as far as its bounds allow.
pub(super) fn example(pattern: &str, repeats: u32) -> Option<String> {
    write(&regex_syntax::parse(pattern).ok()?, repeats)
}

fn write(hir: &Hir, repeats: u32) -> Option<String> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(String::new()),
        HirKind::Literal(literal) => String::from_utf8(literal.0.to_vec()).ok(),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let readable = ['a', 'A', '1'].into_iter().find(holds);
            readable.or_else(|| Some(class.iter().next()?.start())).map(String::from)
        }
        HirKind::Class(Class::Bytes(_)) => None,
        HirKind::Repetition(it) => {
            let (once, times) =
                (write(&it.sub, repeats)?, repeats.clamp(it.min, it.max.unwrap_or(u32::MAX)) as usize);
            (once.len().saturating_mul(times) <= MAX_BYTES).then(|| once.repeat(times))
        }
        HirKind::Capture(group) => write(&group.sub, repeats),
        HirKind::Concat(parts) => parts.iter().map(|part| write(part, repeats)).collect(),
        HirKind::Alternation(branches) => branches.iter().find_map(|branch| write(branch, repeats)),
    }
}
