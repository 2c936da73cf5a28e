//! Job objects. Windows kills the processes in one when its last handle closes, however its holder ended.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tokio::process::Child;
use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{FALSE, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::IsProcessInJob;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

/// How long killed processes get to go. One that is stuck in a driver must not hold up qdsh.
const PATIENCE: Duration = Duration::from_secs(5);
const KILLED: u32 = 1;

/// The job that stays open until this process ends.
fn own_job() -> io::Result<&'static Job> {
    static JOB: OnceLock<Job> = OnceLock::new();
    if let Some(job) = JOB.get() {
        return Ok(job);
    }
    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    Ok(JOB.get_or_init(|| job))
}

/// Has `child`, and all that it starts from now on, killed when qdsh ends.
pub(crate) fn end_with_qdsh(child: &Child) -> io::Result<()> {
    let Some(process) = child.raw_handle() else { return Ok(()) };
    match own_job()?.assign_process(process as isize) {
        Err(_) if has_ended(process, Duration::ZERO) => Ok(()),
        assigned => Ok(assigned?),
    }
}

/// Every process that this one starts, at any depth. They are killed when this process ends.
pub(super) struct Descendants(&'static Job);

impl Descendants {
    /// This process joins the job itself, so a child is inside from its first instruction, and cannot leave.
    pub(super) fn track() -> io::Result<Self> {
        let job = own_job()?;
        job.assign_current_process()?;
        Ok(Self(job))
    }

    /// Kills them, and waits until they have gone and their files are closed. Ending the whole job would kill this
    /// process first. Any that this misses are killed when the job closes.
    pub(super) fn kill(&self) {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            let living = self.living();
            if living.is_empty() {
                return;
            }
            for process in &living {
                // SAFETY: the handle is open. The call fails if the process is already ending.
                unsafe { TerminateProcess(process.as_raw_handle(), KILLED) };
            }
            for process in &living {
                has_ended(process.as_raw_handle(), deadline.saturating_duration_since(Instant::now()));
            }
        }
    }

    fn living(&self) -> Vec<OwnedHandle> {
        let pids = self.0.query_process_id_list().unwrap_or_default();
        let others = pids.into_iter().map(|pid| pid as u32).filter(|pid| *pid != std::process::id());
        let opened = others.filter_map(|pid| self.open(pid));
        opened.filter(|process| !has_ended(process.as_raw_handle(), Duration::ZERO)).collect()
    }

    /// `None` if the process has gone, even when another has its id by now.
    fn open(&self, pid: u32) -> Option<OwnedHandle> {
        let access = PROCESS_TERMINATE | PROCESS_SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION;
        // SAFETY: the call gives a new handle or null.
        let process = unsafe { HandleOrNull::from_raw_handle(OpenProcess(access, FALSE, pid)) };
        let (process, mut is_member) = (OwnedHandle::try_from(process).ok()?, FALSE);
        // SAFETY: both handles are open, and `is_member` is a valid place for the answer.
        unsafe { IsProcessInJob(process.as_raw_handle(), self.0.handle() as RawHandle, &mut is_member) };
        (is_member != FALSE).then_some(process)
    }
}

fn has_ended(process: RawHandle, within: Duration) -> bool {
    // SAFETY: waiting touches no memory, and fails for a handle that is not open.
    unsafe { WaitForSingleObject(process, within.as_millis() as u32) == WAIT_OBJECT_0 }
}
