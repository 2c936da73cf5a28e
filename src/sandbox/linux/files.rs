//! Landlock rulesets.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, io, ptr};

use landlock::{
    ABI, Access, AccessFs, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, path_beneath_rules,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::sandbox::confinement::Confinement;
use crate::sandbox::policy::file_id;

/// The first ABI that can refuse truncation.
pub(super) const TRUNCATE_ABI: u32 = 3;

/// The rights to ask for. An older kernel enforces those that it knows.
const RIGHTS: ABI = ABI::V3;

const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty"];

/// The kernel's Landlock ABI, or why it has none.
pub(super) fn abi() -> Result<u32, String> {
    const CREATE_RULESET_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and opens no descriptor.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0_usize, CREATE_RULESET_VERSION)
    };
    let error = io::Error::last_os_error();
    u32::try_from(version).map_err(|_| match error.raw_os_error() {
        Some(libc::EOPNOTSUPP) => {
            "Landlock is turned off; add it to the kernel's lsm= boot parameter".to_owned()
        }
        _ => format!("Landlock is unavailable: {error}; it needs Linux 5.13, and a container must allow it"),
    })
}

/// Writing only beneath the writable roots and to the command's own `terminal`, and reading anything but the secrets.
pub(super) fn for_command(
    confinement: &Confinement,
    terminal: Option<&OsStr>,
) -> Result<RulesetCreated, RulesetError> {
    let secrets: Vec<_> = confinement.secrets.iter().map(Path::new).filter(|path| path.exists()).collect();
    let mut handled = AccessFs::from_write(RIGHTS);
    if !secrets.is_empty() {
        handled |= AccessFs::ReadFile;
    }
    let shared_memory = (!confinement.read_only).then_some("/dev/shm");
    let devices = DEVICES.into_iter().chain(shared_memory).map(OsStr::new).chain(terminal);
    let writable = confinement.writable.iter().filter_map(|root| open_without_links(root.as_ref()));
    // A path that cannot be opened gets no rule, so access to it stays denied.
    Ruleset::default()
        .handle_access(handled)?
        .create()?
        .add_rules(writable.map(|folder| Ok::<_, RulesetError>(PathBeneath::new(folder, handled))))?
        .add_rules(path_beneath_rules(devices, handled))?
        .add_rules(path_beneath_rules(everything_but(&secrets), AccessFs::ReadFile))
}

fn open_without_links(folder: &Path) -> Option<OwnedFd> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok()
}

/// No access to any path.
pub(super) fn nothing() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default().handle_access(AccessFs::from_all(RIGHTS))?.create()
}

/// Restricts the calling thread and whatever it starts.
pub(super) fn enforce(ruleset: RulesetCreated) -> io::Result<()> {
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel did not enforce the Landlock rules")),
        RulesetStatus::PartiallyEnforced | RulesetStatus::FullyEnforced => Ok(()),
    }
}

/// Landlock can only allow, so a file is hidden by allowing the siblings at each step of its real path.
///
/// Symlinks are skipped: a rule attaches to the target's inode, which could be a secret or one of its ancestors.
fn everything_but(secrets: &[&Path]) -> Vec<PathBuf> {
    let closed: BTreeSet<_> =
        secrets.iter().flat_map(|secret| secret.ancestors()).filter_map(file_id).collect();
    let directories: BTreeSet<_> = secrets.iter().flat_map(|secret| secret.ancestors().skip(1)).collect();
    directories
        .into_iter()
        .flat_map(|directory| fs::read_dir(directory).into_iter().flatten().flatten())
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        .map(|entry| entry.path())
        .filter(|path| file_id(path).is_some_and(|id| !closed.contains(&id)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_readable_sibling_leads_to_a_secret() {
        let dir = tempfile::tempdir().unwrap();
        let root = crate::base::os::canonicalize(dir.path()).unwrap();
        let (secret, other_secret) = (root.join("home/.env"), root.join("keys"));
        fs::create_dir(root.join("home")).unwrap();
        for file in [&secret, &other_secret, &root.join("home/settings")] {
            fs::write(file, "").unwrap();
        }
        fs::hard_link(&secret, root.join("hard")).unwrap();
        std::os::unix::fs::symlink(root.join("home"), root.join("soft")).unwrap();

        let mut readable = everything_but(&[&secret, &other_secret]);
        readable.retain(|path| path.starts_with(&root) || root.starts_with(path));
        assert_eq!(readable, [root.join("home/settings")]);
    }
}
