//! Reads and changes a file's access list and integrity label.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Security::Authorization::{
    ACCESS_MODE, EXPLICIT_ACCESS_W, GetSecurityInfo, SE_FILE_OBJECT, SetEntriesInAclW, SetSecurityInfo,
    TRUSTEE_IS_SID, TRUSTEE_W,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_FLAGS, ACE_HEADER, ACL, DACL_SECURITY_INFORMATION, EqualSid, GetAce,
    LABEL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, READ_CONTROL, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::SystemServices::{ACCESS_ALLOWED_ACE_TYPE, SYSTEM_MANDATORY_LABEL_ACE_TYPE};

use super::win32::{Descriptor, Local, check, check_status, parse_sid};

/// An entry to add to an access list.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub mode: ACCESS_MODE,
    pub rights: u32,
    pub inheritance: ACE_FLAGS,
    pub sid: &'a str,
}

/// What processes below the integrity `level` may not do with a file.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub level: &'static str,
    pub forbids: u32,
    pub is_inheritable: bool,
}

/// A file's security, as it was when read.
pub(super) struct Security<'a> {
    path: &'a Path,
    descriptor: Descriptor,
}

impl<'a> Security<'a> {
    pub(super) fn read(path: &'a Path) -> io::Result<Self> {
        let file = open(path, READ_CONTROL)?;
        let (parts, mut descriptor) = (DACL_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION, Local::null());
        // SAFETY: the file is open, `descriptor` takes over the result, and the pointers to its parts are optional.
        check_status("GetSecurityInfo", unsafe {
            let (file, no_sid, no_list) = (file.as_raw_handle(), ptr::null_mut(), ptr::null_mut());
            GetSecurityInfo(file, SE_FILE_OBJECT, parts, no_sid, no_sid, no_list, no_list, &mut descriptor.0)
        })?;
        Ok(Self { path, descriptor: Descriptor(descriptor) })
    }

    pub(super) fn allows(&self, sid: &str, rights: u32) -> io::Result<bool> {
        // SAFETY: the list is part of the descriptor.
        unsafe { contains(self.descriptor.dacl()?, ACCESS_ALLOWED_ACE_TYPE, sid, rights) }
    }

    pub(super) fn has_label(&self, label: Label) -> io::Result<bool> {
        // SAFETY: the list is part of the descriptor.
        unsafe {
            contains(self.descriptor.sacl()?, SYSTEM_MANDATORY_LABEL_ACE_TYPE, label.level, label.forbids)
        }
    }

    /// Adds `entries` and sets `label`. Windows copies what is inheritable to every file below before this returns.
    pub(super) fn change(&self, entries: &[Entry<'_>], label: Option<Label>) -> io::Result<()> {
        let dacl = (!entries.is_empty()).then(|| self.dacl_with(entries)).transpose()?;
        let labelled = label.map(Label::descriptor).transpose()?;
        let parts = dacl.as_ref().map_or(0, |_| DACL_SECURITY_INFORMATION)
            | labelled.as_ref().map_or(0, |_| LABEL_SECURITY_INFORMATION);
        let new_dacl = dacl.as_ref().map_or(ptr::null_mut(), |list| list.0);
        let new_sacl = labelled.as_ref().map_or(Ok(ptr::null_mut()), Descriptor::sacl)?;
        let rights = dacl.as_ref().map_or(0, |_| WRITE_DAC) | labelled.as_ref().map_or(0, |_| WRITE_OWNER);
        let file = open(self.path, READ_CONTROL | rights)?;
        // SAFETY: the file is open, and each list that `parts` names outlives the call.
        check_status("SetSecurityInfo", unsafe {
            let no_sid = ptr::null_mut();
            SetSecurityInfo(file.as_raw_handle(), SE_FILE_OBJECT, parts, no_sid, no_sid, new_dacl, new_sacl)
        })
    }

    fn dacl_with(&self, entries: &[Entry<'_>]) -> io::Result<Local<ACL>> {
        let old = self.descriptor.dacl()?;
        // No list means access for all, so a list of these entries alone would lock the user out.
        if old.is_null() {
            return Err(io::Error::other("it has no access list, as on a FAT or exFAT drive"));
        }
        let sids = entries.iter().map(|entry| parse_sid(entry.sid)).collect::<io::Result<Vec<_>>>()?;
        let explicit = |(entry, sid): (&Entry<'_>, &Local)| EXPLICIT_ACCESS_W {
            grfAccessPermissions: entry.rights,
            grfAccessMode: entry.mode,
            grfInheritance: entry.inheritance,
            Trustee: TRUSTEE_W {
                TrusteeForm: TRUSTEE_IS_SID,
                ptstrName: sid.0.cast(),
                ..TRUSTEE_W::default()
            },
        };
        let (added, mut new) = (entries.iter().zip(&sids).map(explicit).collect::<Vec<_>>(), Local::null());
        // SAFETY: the entries, their SIDs and the old list outlive the call, and `new` takes over the result.
        check_status("SetEntriesInAcl", unsafe {
            SetEntriesInAclW(added.len() as u32, added.as_ptr(), old, &mut new.0)
        })?;
        Ok(new)
    }
}

impl Label {
    fn descriptor(self) -> io::Result<Descriptor> {
        let inheritance = if self.is_inheritable { "OICI" } else { "" };
        Descriptor::parse(&format!("S:(ML;{inheritance};{:#x};;;{})", self.forbids, self.level))
    }
}

/// The flag lets it open a folder too.
fn open(path: &Path, rights: u32) -> io::Result<File> {
    File::options().access_mode(rights).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// Whether `list` has an entry of this kind for `sid`, with all the bits of `mask`.
///
/// # Safety
///
/// `list` must be null or point to an access list, and `kind` must be laid out like an `ACCESS_ALLOWED_ACE`.
unsafe fn contains(list: *const ACL, kind: u32, sid: &str, mask: u32) -> io::Result<bool> {
    let sid = parse_sid(sid)?;
    // SAFETY: the caller vouches for `list`.
    for index in 0..unsafe { list.as_ref() }.map_or(0, |list| list.AceCount) {
        let mut found = ptr::null_mut();
        // SAFETY: the index is in the list.
        check("GetAce", unsafe { GetAce(list, index.into(), &mut found) })?;
        let entry = found.cast::<ACCESS_ALLOWED_ACE>();
        // SAFETY: every entry starts with a header, and the rest is read only for the caller's kind.
        if unsafe {
            u32::from((*found.cast::<ACE_HEADER>()).AceType) == kind
                && (*entry).Mask & mask == mask
                && EqualSid((&raw mut (*entry).SidStart).cast(), sid.0) != 0
        } {
            return Ok(true);
        }
    }
    Ok(false)
}
