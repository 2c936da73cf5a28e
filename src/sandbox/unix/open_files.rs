//! The limit on open files. qdsh raises its own, and gives commands the one that it was started with.

use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the runtime, the journal, workers and plugins.
const RESERVED_FILES: u64 = 64;
/// A log, a connection, and a running command's socket, pipes and spill file.
const FILES_PER_CHILD: u64 = 8;
/// macOS may report no hard limit, and yet refuse a soft limit above this.
const PORTABLE_LIMIT: u64 = 10_240;

static USERS_LIMIT: OnceLock<u64> = OnceLock::new();

/// Raises this process's soft limit as far as the system allows.
pub(super) fn raise_limit() {
    let Rlimit { current: Some(current), maximum } = getrlimit(Resource::Nofile) else { return };
    USERS_LIMIT.get_or_init(|| current);
    if !maximum.is_some_and(set_limit) && current < PORTABLE_LIMIT {
        set_limit(PORTABLE_LIMIT);
    }
}

/// The soft limit before it was raised. Programs that use `select`, or close every descriptor, need a low one.
pub(super) fn users_limit() -> Option<u64> {
    USERS_LIMIT.get().copied()
}

/// Sets the soft limit, and says whether the system accepted it.
pub(super) fn set_limit(files: u64) -> bool {
    setrlimit(Resource::Nofile, Rlimit { current: Some(files), ..getrlimit(Resource::Nofile) }).is_ok()
}

/// How many children fit the limit on open files at once, or `None` if there is no limit.
fn max_width() -> Option<usize> {
    let spare = getrlimit(Resource::Nofile).current?.saturating_sub(RESERVED_FILES);
    usize::try_from((spare / FILES_PER_CHILD).max(1)).ok()
}

/// `wanted`, or as many children as fit, with a warning.
pub(crate) fn fit_width(wanted: usize, warnings: &crate::base::Warnings) -> usize {
    let Some(most) = max_width().filter(|most| *most < wanted) else { return wanted };
    let needed = (wanted as u64).saturating_mul(FILES_PER_CHILD).saturating_add(RESERVED_FILES);
    warnings.warn(format_args!(
        "the limit on open files allows {most} children at once, not {wanted}; raise `ulimit -n` to {needed}"
    ));
    most
}
