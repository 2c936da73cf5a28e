//! Finds and kills the descendants that have left a command's process group.

use std::{fs, io};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait, waitpid};

/// Makes this process the parent of every descendant whose own parent exits.
pub(in crate::sandbox) fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Kills children until none is left. An unreaped child's pid cannot be reused, so no unrelated process is killed.
pub(in crate::sandbox) fn kill_orphans() {
    while has_living_children() {
        let mut killed = children();
        killed.retain(|&child| kill_process(child, Signal::KILL).is_ok());
        if killed.is_empty() {
            // What remains runs as another user, and waiting for it could take for ever.
            return;
        }
        for child in killed {
            let _ = retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()));
        }
    }
}

fn has_living_children() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_reaped)) => {}
            Ok(None) => return true,
            Err(_no_children) => return false,
        }
    }
}

fn children() -> Vec<Pid> {
    let launcher = getpid();
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes
        .filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            (parent_in(&String::from_utf8_lossy(&stat))? == launcher).then_some(pid)
        })
        .collect()
}

/// Reads `pid (name) state ppid ...`, where the process chooses the name.
fn parent_in(stat: &str) -> Option<Pid> {
    let (_, fields) = stat.rsplit_once(')')?;
    Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_name_cannot_forge_the_parent() {
        assert_eq!(parent_in("7 (a) S 1 (b) S 42 7 7 0"), Pid::from_raw(42));
    }
}
