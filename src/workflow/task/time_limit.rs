//! A child's `timeoutMs`.

use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::base::{Code, Failure};
use crate::workflow::meter::Meter;

/// Takes the time that `work` needs from `time_left`, and fails when that runs out. Waiting for room in the budget
/// takes none, or a tight budget would fail the children at the back of the line.
pub(super) async fn within<T>(
    time_left: &mut Option<Duration>,
    meter: &Meter,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let Some(left) = time_left else { return work.await };
    let mut work = pin!(work);
    loop {
        let (began, waited) = (Instant::now(), meter.waited());
        let result = timeout(*left, &mut work).await;
        *left = left.saturating_sub(began.elapsed().saturating_sub(meter.waited().saturating_sub(waited)));
        match result {
            Ok(result) => return result,
            Err(_) if left.is_zero() => {
                return Err(Failure::new(Code::ChildTimeout, "it worked for longer than its timeoutMs"));
            }
            Err(_) => {}
        }
    }
}
