//! A plugin tool's `presentCall` and `presentResult`. `js/dsh/views.js` is the other end.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::Callback;
use super::results::show_result;
use crate::agent::{Call, ToolResult};
use crate::session::ToolView;

/// A presenter only formats what it is given, and the call waits for it.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// For the text and for the diff, which are logged.
const MAX_BYTES: usize = 32 << 10;

#[derive(Deserialize)]
struct GivenView {
    #[serde(flatten)]
    view: ToolView,
    diffs: Vec<FileDiff>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileDiff {
    path: String,
    old_text: Option<String>,
    new_text: String,
}

/// A presenter that fails only warns, and the call is shown as any other.
pub(super) async fn present(
    presenter: &Callback,
    call: &Arc<Call>,
    result: Option<&ToolResult>,
) -> Option<ToolView> {
    let given = json!({ "args": call.arguments, "result": result.map(show_result) });
    let asking = presenter.call::<Option<GivenView>>(Some(&call.agent), &given);
    let cause = match tokio::time::timeout(TIME_LIMIT, asking).await {
        Ok(Ok(view)) => return view.map(GivenView::into_view),
        Ok(Err(failure)) => failure.message,
        Err(_) => format!("it did not return within {} s", TIME_LIMIT.as_secs()),
    };
    let hook = if result.is_some() { "presentResult" } else { "presentCall" };
    call.agent.host().env.warnings.warn(format_args!("{hook} of the tool \"{}\" failed: {cause}", call.name));
    None
}

impl GivenView {
    fn into_view(self) -> ToolView {
        let Self { mut view, diffs } = self;
        match diffs.as_slice() {
            [] => {}
            [only] => (view.path, view.diff) = (Some(only.path.clone()), Some(only.hunks())),
            several => {
                let named = several.iter().map(|diff| format!("@@ {} @@\n{}", diff.path, diff.hunks()));
                (view.path, view.diff) = (None, Some(named.collect()));
            }
        }
        for text in view.text.iter_mut().chain(&mut view.diff).filter(|text| text.len() > MAX_BYTES) {
            text.replace_range(text.floor_char_boundary(MAX_BYTES).., "\n[the rest is left out]");
        }
        view
    }
}

impl FileDiff {
    fn hunks(&self) -> String {
        let lines = similar::TextDiff::configure()
            .timeout(Duration::from_millis(50))
            .diff_lines(self.old_text.as_deref().unwrap_or_default(), self.new_text.as_str());
        lines.unified_diff().missing_newline_hint(false).to_string()
    }
}
