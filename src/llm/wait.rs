//! Time limits on a provider, and the words for a wait.

use std::pin::pin;
use std::time::Duration;

use tokio::time::Instant;

use crate::base::Failure;

const MIN_GRACE: Duration = Duration::from_millis(10);
const MAX_GRACE: Duration = Duration::from_secs(1);

/// The output of `work`, or `None` if it takes longer than `limit`.
///
/// When the process was suspended, the timer fires before the data that came meanwhile is read from the socket. So
/// `work` gets a little longer, and the more so the later the timer was.
pub(super) async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let (began, mut work) = (Instant::now(), pin!(work));
    if let Ok(output) = tokio::time::timeout(limit, &mut work).await {
        return Some(output);
    }
    let lateness = began.elapsed().saturating_sub(limit);
    tokio::time::timeout(lateness.clamp(MIN_GRACE, MAX_GRACE), work).await.ok()
}

/// A [`Delta::Wait`](super::Delta::Wait) as one line, with its cause and length.
pub(crate) fn describe_wait(cause: &Failure, delay: Duration, outage: bool) -> String {
    let state = if outage { "the provider is down; " } else { "" };
    format!("{cause} ({state}waiting {})", length(delay))
}

pub(super) fn length(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
