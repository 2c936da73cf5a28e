//! Seccomp filters: a short denylist for commands, and an allowlist for the script worker.

use std::collections::BTreeMap;
use std::io;

use libc::c_long;
use seccompiler::SeccompAction::{Allow, Errno};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// For each call, the cases in which it matches. With no cases it always does.
type Calls = BTreeMap<c_long, Vec<SeccompRule>>;

// Recent calls have one number on every architecture, but libc does not name them on all.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

const FS_IOC_SETFLAGS: u64 = 0x4008_6602;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

const METADATA: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SYS_SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SYS_REMOVEXATTRAT,
    SYS_FILE_SETATTR,
];

#[cfg(target_arch = "x86_64")]
const LEGACY_METADATA: &[c_long] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY_METADATA: &[c_long] = &[];

/// The calls that open a file, each with the position of its flags.
const OPENS: &[(c_long, u8)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

const WORKER: &[c_long] = &[
    // Open descriptors.
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_close,
    libc::SYS_ppoll,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_poll,
    // Memory.
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    // Threads.
    libc::SYS_futex,
    libc::SYS_set_robust_list,
    libc::SYS_rseq,
    libc::SYS_sched_yield,
    libc::SYS_sched_getaffinity,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_exit,
    libc::SYS_exit_group,
    // Its own signals.
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    // Time and entropy.
    libc::SYS_clock_gettime,
    libc::SYS_clock_getres,
    libc::SYS_gettimeofday,
    libc::SYS_clock_nanosleep,
    libc::SYS_nanosleep,
    libc::SYS_getrandom,
];

/// The filters that close Landlock's gaps. `workspace-write` on a recent kernel needs none.
pub(super) fn for_command(
    read_only: bool,
    landlock_truncates: bool,
) -> Result<Vec<BpfProgram>, BackendError> {
    let mut denied = Calls::new();
    // These pass arguments in memory, which seccomp cannot inspect. They fail with `ENOSYS`, so callers fall back.
    let mut absent = always(&[libc::SYS_io_uring_setup]);
    if read_only {
        denied.extend(always(METADATA).into_iter().chain(always(LEGACY_METADATA)));
        denied.insert(libc::SYS_ioctl, vec![when(1, Eq, FS_IOC_SETFLAGS)?, when(1, Eq, FS_IOC_FSSETXATTR)?]);
    }
    if !landlock_truncates {
        denied.insert(libc::SYS_truncate, vec![]);
        absent.insert(libc::SYS_openat2, vec![]);
        // `O_TRUNC` also empties a file that is not opened for writing.
        let (truncate, no_access) = (libc::O_TRUNC as u64, (libc::O_WRONLY | libc::O_RDWR) as u64);
        for &(call, flags) in OPENS {
            let opened_as = |access| when(flags, MaskedEq(truncate | no_access), truncate | access);
            denied.insert(call, vec![opened_as(libc::O_RDONLY as u64)?, opened_as(no_access)?]);
        }
    }
    if denied.is_empty() {
        return Ok(vec![]);
    }
    [(denied, libc::EACCES), (absent, libc::ENOSYS)]
        .into_iter()
        .map(|(calls, errno)| compile(with_x32(calls), Errno(errno as u32), Allow))
        .collect()
}

/// Unlisted calls fail with `ENOSYS`, which also makes the C library fall back from `clone3` to `clone`.
pub(super) fn for_worker() -> Result<BpfProgram, BackendError> {
    let thread = libc::CLONE_THREAD as u64;
    let mut allowed = always(WORKER);
    allowed.extend([
        (libc::SYS_clone, vec![when(0, MaskedEq(thread), thread)?]),
        (libc::SYS_tgkill, vec![when(0, Eq, std::process::id().into())?]),
        (libc::SYS_prctl, vec![when(0, Eq, libc::PR_SET_NAME as u64)?]),
        (libc::SYS_fcntl, vec![when(1, Eq, libc::F_GETFD as u64)?]),
    ]);
    compile(allowed, Allow, Errno(libc::ENOSYS as u32))
}

/// Applies `filter` to every thread of this process.
pub(super) fn enforce(filter: &BpfProgram) -> io::Result<()> {
    seccompiler::apply_filter_all_threads(filter).map_err(io::Error::other)
}

fn always(calls: &[c_long]) -> Calls {
    calls.iter().map(|&call| (call, vec![])).collect()
}

fn when(argument: u8, test: SeccompCmpOp, value: u64) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)?])
}

/// An x86-64 kernel may serve each call under a second number, for the x32 ABI.
fn with_x32(mut calls: Calls) -> Calls {
    const X32_BIT: c_long = 0x4000_0000;
    const X32_IOCTL: c_long = 514;
    if cfg!(target_arch = "x86_64") {
        for (call, cases) in calls.clone() {
            calls.insert(X32_BIT | if call == libc::SYS_ioctl { X32_IOCTL } else { call }, cases);
        }
    }
    calls
}

fn compile(
    calls: Calls,
    matched: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    SeccompFilter::new(calls, otherwise, matched, std::env::consts::ARCH.try_into()?)?.try_into()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use rustix::fs::{Mode, OFlags, open};

    use super::*;

    #[test]
    fn workspace_write_needs_no_filter_on_a_recent_kernel() {
        assert!(for_command(false, true).unwrap().is_empty());
    }

    #[test]
    fn an_old_kernel_cannot_truncate_a_file_opened_for_reading() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "kept").unwrap();
        let filtered = std::thread::spawn(move || {
            for filter in for_command(false, false).unwrap() {
                seccompiler::apply_filter(&filter).unwrap();
            }
            assert!(open(file.path(), OFlags::RDONLY | OFlags::TRUNC, Mode::empty()).is_err());
            assert_eq!(fs::read_to_string(&file).unwrap(), "kept");
            assert!(File::create(&file).is_ok());
        });
        filtered.join().unwrap();
    }
}
