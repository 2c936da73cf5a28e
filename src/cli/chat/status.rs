//! The line under the prompt: the model, the context used, the cost and the permissions.

use console::measure_text_width;

use super::screen::{fit, width};
use crate::base::counted;
use crate::cli::terminal::one_line;
use crate::serve::ConversationStatus;
use crate::workflow::dollars;

/// The longest form that fits. It leaves the last column free, where a terminal might wrap.
pub(super) fn line(status: &ConversationStatus) -> String {
    let columns = width().saturating_sub(1).max(1);
    let (model, mut permission) = (one_line(&status.model), one_line(&status.permission));
    if !status.approvals.is_empty() {
        permission += &format!(" + {}", counted(status.approvals.len(), "approval"));
    }
    let name = model.rsplit('/').next().unwrap_or_default();
    let cost = status.cost.map_or("no price".to_owned(), dollars);
    let (used, unit) = match status.context_percent() {
        Some(percent) => (format!("{percent}%"), "context"),
        None => (status.tokens.to_string(), "tokens"),
    };
    let forms = [
        format!("  {model} · {used} {unit} · {cost} · {permission}"),
        format!("  {name} · {used} {unit} · {cost} · {permission}"),
        format!("  {name} · {used} {unit} · {cost}"),
    ];
    forms.into_iter().find(|form| measure_text_width(form) <= columns).unwrap_or_else(|| {
        let figures = format!(" · {used} · {cost}");
        let room = columns.saturating_sub(measure_text_width(&figures)).max(1);
        fit(&(fit(name, room) + &figures), columns)
    })
}
