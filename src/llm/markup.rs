//! Recognises a model's own notation for tool calls, which a server sometimes fails to parse and sends as text.

use std::sync::LazyLock;

use regex::Regex;

/// DeepSeek's DSML, whose bars come in several shapes, its older tokens, and Kimi's.
const TAG: &str = r"</? ?[|｜‖]+ ?(?:DSML ?[|｜‖]|tool[▁_]call)[^<>]*";

/// A line of markup: it is tags from end to end, starts a call, or ends in one. A sentence that names a tag is none.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let call = format!(r#"(?:{TAG}name="|<[|｜]tool[▁_]call[▁_]begin)"#);
    Regex::new(&format!("^{TAG}(?:$|>$|>.*{TAG}>$)|^(?:{TAG}> ?)?{call}|{call}.*{TAG}>$"))
        .expect("a valid pattern")
});

/// Whether `text` has such markup outside Markdown's code blocks and quotations.
pub(super) fn has_raw_tool_call(text: &str) -> bool {
    if !["DSML", "<｜tool", "<|tool"].iter().any(|sign| text.contains(sign)) {
        return false;
    }
    let mut open_fence: Option<&str> = None;
    text.lines().any(|line| {
        let bare = line.trim();
        let fence = &bare[..bare.len() - bare.trim_start_matches(['`', '~']).len()];
        match open_fence {
            Some(open) => open_fence = Some(open).filter(|open| !(bare == fence && fence.starts_with(open))),
            None if fence.len() >= 3 && !bare[fence.len()..].contains('`') => open_fence = Some(fence),
            None => {
                return !["    ", "\t", ">"].iter().any(|mark| line.starts_with(mark))
                    && MARKUP.is_match(bare);
            }
        }
        false
    })
}
