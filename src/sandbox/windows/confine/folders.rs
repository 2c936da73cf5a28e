//! Marks what a confined command may write, and what it may not read.
//!
//! The marks stay on the files: applying them visits the whole tree, which is too slow to repeat for each command.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_sys::Win32::Security::Authorization::{DENY_ACCESS, GRANT_ACCESS};
use windows_sys::Win32::Security::{CONTAINER_INHERIT_ACE, SUB_CONTAINERS_AND_OBJECTS_INHERIT};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_DELETE_CHILD, FILE_FLAG_OPEN_REPARSE_POINT, FILE_GENERIC_WRITE, WRITE_OWNER,
};
use windows_sys::Win32::System::SystemServices::{
    SYSTEM_MANDATORY_LABEL_NO_READ_UP as NO_READING, SYSTEM_MANDATORY_LABEL_NO_WRITE_UP as NO_WRITING,
};

use super::access_lists::{Entry, Label, Security};
use super::win32::{EVERYONE, LOW_INTEGRITY, MEDIUM_INTEGRITY, sid_for};
use crate::base::os;

/// These leave out the rights to change a file's access list and owner.
const WRITE_RIGHTS: u32 = FILE_GENERIC_WRITE | DELETE;

const WRITABLE: Label = Label { level: LOW_INTEGRITY, forbids: NO_WRITING, is_inheritable: true };

/// A file that is in a folder while its tree is being marked. Windows marks the top first, so only this shows that
/// the work is still going on, or was cut short.
const UNFINISHED: &str = ".qdsh-sandbox-setup";

/// The SID that may write `folder`. Each has its own, so that the commands of one worktree cannot write another.
pub(super) fn sid(folder: &Path) -> String {
    sid_for(os::path_key(folder).as_os_str().as_encoded_bytes())
}

/// Lets a token with the returned SID write `folder`.
pub(super) fn make_writable(folder: &Path, user: &str) -> io::Result<String> {
    let (sid, home) = (sid(folder), os::home_dir().and_then(|home| os::canonicalize(home).ok()));
    // The label would reach the programs that are installed there, which could then no longer write their own files.
    if folder.parent().is_none() || home.is_some_and(|home| os::is_within(&home, folder)) {
        return Err(io::Error::other(format!(
            "{} is a whole drive or holds your user profile, and the sandbox would change the permissions of every \
             file in it; start qdsh in a project's folder",
            folder.display()
        )));
    }
    mark_once(folder, &sid, user).map_err(|error| {
        io::Error::other(format!(
            "cannot make {} writable in the sandbox: {error}; work in a folder of your own on an NTFS drive, or use \
             --permission danger-full-access",
            folder.display()
        ))
    })?;
    Ok(sid)
}

fn mark_once(folder: &Path, sid: &str, user: &str) -> io::Result<()> {
    let unfinished = folder.join(UNFINISHED);
    let is_done = || -> io::Result<bool> {
        let security = Security::read(folder)?;
        Ok(security.allows(sid, WRITE_RIGHTS)? && security.has_label(WRITABLE)? && !unfinished.exists())
    };
    if is_done()? {
        return Ok(());
    }
    let lock = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
        .open(&unfinished)?;
    lock.lock()?;
    // Another command may have done the work while this one waited.
    if is_done()? {
        return Ok(());
    }
    let marked = mark(folder, sid, user);
    marked.and(fs::remove_file(&unfinished).or_else(|error| match error.kind() {
        ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    }))
}

fn mark(folder: &Path, sid: &str, user: &str) -> io::Result<()> {
    let write = Entry {
        mode: GRANT_ACCESS,
        rights: WRITE_RIGHTS,
        inheritance: SUB_CONTAINERS_AND_OBJECTS_INHERIT,
        sid,
    };
    // A token's restriction does not apply to this right, so any command could use it to empty any marked folder.
    // On a file it means nothing, but denying it there would fail each request for full access.
    let no_emptying = Entry {
        mode: DENY_ACCESS,
        rights: FILE_DELETE_CHILD,
        inheritance: CONTAINER_INHERIT_ACE,
        sid: EVERYONE,
    };
    let security = Security::read(folder)?;
    match security.change(&[no_emptying, write], Some(WRITABLE)) {
        // Outside the user's profile, an owner often lacks the right that setting a label takes, but may grant it.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            security
                .change(&[no_emptying, write, Entry { rights: WRITE_OWNER, sid: user, ..write }], None)?;
            security.change(&[], Some(WRITABLE))
        }
        result => result,
    }
}

/// Keeps confined commands from reading or writing `file`, under any of its names.
pub(super) fn hide(file: &Path) -> io::Result<()> {
    forbid(file, NO_READING | NO_WRITING)
}

/// Keeps a writable folder's label off `program`, since Windows would then run it at low integrity for the user too.
pub(super) fn exempt(program: &Path) -> io::Result<()> {
    forbid(program, NO_WRITING)
}

fn forbid(file: &Path, forbids: u32) -> io::Result<()> {
    let label = Label { level: MEDIUM_INTEGRITY, forbids, is_inheritable: false };
    Security::read(file)
        .and_then(
            |security| if security.has_label(label)? { Ok(()) } else { security.change(&[], Some(label)) },
        )
        .map_err(|error| {
            let file = file.display();
            io::Error::other(format!(
                "cannot protect {file} from commands: {error}; give yourself full control of it"
            ))
        })
}
