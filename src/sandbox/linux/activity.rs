//! Tells from `/proc` whether a terminal's foreground processes wait for input.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use libc::c_long;
use rustix::process::Pid;

use crate::sandbox::Activity;

const READS: &[c_long] = &[libc::SYS_read, libc::SYS_readv];
const SELECTS: &[c_long] = &[
    libc::SYS_pselect6,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_select,
];
const POLLS: &[c_long] = &[
    libc::SYS_ppoll,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_poll,
];
const EPOLLS: &[c_long] = &[
    libc::SYS_epoll_pwait,
    libc::SYS_epoll_pwait2,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_epoll_wait,
];

/// How many of the descriptors that a thread waits on are looked at.
const MAX_DESCRIPTORS: u64 = 256;

/// `terminal` is the path of the device.
pub(in crate::sandbox) fn activity(group: Pid, terminal: &str) -> Activity {
    let devices = [terminal, "/dev/tty"].map(|path| device_at(path.as_ref()));
    let is_member = |process: &PathBuf| {
        let pid: Option<i32> = process.file_name().and_then(|name| name.to_str()?.parse().ok());
        // SAFETY: the call takes only a number. rustix's cannot give the 0 of a kernel thread.
        pid.is_some_and(|pid| unsafe { libc::getpgid(pid) } == group.as_raw_pid())
    };
    entries("/proc".into())
        .filter(is_member)
        .flat_map(|process| entries(process.join("task")))
        .filter_map(|folder| Thread { folder, devices }.activity())
        .max()
        .unwrap_or(Activity::Unknown)
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn device_at(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.rdev())
}

struct Thread {
    folder: PathBuf,
    /// The numbers under which the terminal may have been opened.
    devices: [Option<u64>; 2],
}

impl Thread {
    fn activity(&self) -> Option<Activity> {
        // Either `running`, or the number of the call that it sleeps in, and then the arguments in hexadecimal.
        let line = fs::read_to_string(self.folder.join("syscall")).ok()?;
        if line.starts_with("running") {
            return Some(Activity::Running);
        }
        let mut words = line.split_whitespace();
        let call: c_long = words.next()?.parse().ok()?;
        let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        let (first, second) = (argument()?, argument()?);
        let (activity, descriptors) = match call {
            _ if READS.contains(&call) => (Activity::Reading, vec![first]),
            _ if SELECTS.contains(&call) => (Activity::Polling, self.selected(first, second)?),
            _ if POLLS.contains(&call) => (Activity::Polling, self.polled(first, second)?),
            _ if EPOLLS.contains(&call) => (Activity::Polling, self.watched(first)?),
            _ => return None,
        };
        let mut open = descriptors.iter().map(|number| device_at(&self.folder.join(format!("fd/{number}"))));
        open.any(|device| device.is_some() && self.devices.contains(&device)).then_some(activity)
    }

    /// The descriptors in the `fd_set` at `address`.
    fn selected(&self, count: u64, address: u64) -> Option<Vec<u64>> {
        let count = count.min(MAX_DESCRIPTORS);
        let bits = self.memory(address, count.div_ceil(8))?;
        Some((0..count).filter(|number| bits[*number as usize / 8] & (1 << (number % 8)) != 0).collect())
    }

    /// The descriptors that the `pollfd` array at `address` wants to read.
    fn polled(&self, address: u64, count: u64) -> Option<Vec<u64>> {
        let array = self.memory(address, count.min(MAX_DESCRIPTORS) * 8)?;
        let for_input = |&[a, b, c, d, e, f, _, _]: &[u8; 8]| {
            let wants_input = i16::from_ne_bytes([e, f]) & libc::POLLIN != 0;
            wants_input.then_some(u64::from(u32::from_ne_bytes([a, b, c, d])))
        };
        Some(array.as_chunks::<8>().0.iter().filter_map(for_input).collect())
    }

    /// The descriptors of an epoll instance, which has a line `tfd: N events: MASK ...` for each.
    fn watched(&self, epoll: u64) -> Option<Vec<u64>> {
        let info = fs::read_to_string(self.folder.join(format!("fdinfo/{epoll}"))).ok()?;
        let for_input = |line: &str| -> Option<u64> {
            let mut words = line.strip_prefix("tfd:")?.split_whitespace();
            let (number, events) = (words.next()?.parse().ok()?, words.nth(1)?);
            (u32::from_str_radix(events, 16).ok()? & libc::EPOLLIN as u32 != 0).then_some(number)
        };
        Some(info.lines().filter_map(for_input).take(MAX_DESCRIPTORS as usize).collect())
    }

    fn memory(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        File::open(self.folder.join("mem")).ok()?.read_exact_at(&mut bytes, address).ok()?;
        Some(bytes)
    }
}
