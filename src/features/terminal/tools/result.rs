//! Fits a result into the row's `maxResultBytes`.

const TRUNCATED: &str = "\n[output truncated]";

#[derive(Clone, Copy)]
pub(super) struct Limit(pub usize);

impl Limit {
    /// Joins the three parts. The start of `body` is cut first, since the newest output matters most.
    pub(super) fn fit(self, head: &str, body: &str, markers: &str, is_truncated: bool) -> String {
        let fixed = head.len() + markers.len();
        if !is_truncated && fixed + body.len() <= self.0 {
            return [head, body, markers].concat();
        }
        let room = self.0.saturating_sub(fixed + TRUNCATED.len());
        let body = &body[body.ceil_char_boundary(body.len().saturating_sub(room))..];
        let mut text = [head, body, markers].concat();
        text.truncate(text.floor_char_boundary(self.0 - TRUNCATED.len()));
        text + TRUNCATED
    }
}

pub(super) fn or_else<'a>(text: &'a str, if_empty: &'a str) -> &'a str {
    if text.is_empty() { if_empty } else { text }
}
