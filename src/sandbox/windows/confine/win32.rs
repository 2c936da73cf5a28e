//! Checked results, and owners for the memory that the security functions allocate.

use std::ffi::{OsStr, c_void};
use std::os::windows::ffi::OsStrExt;
use std::{io, ptr, slice};

use sha2::{Digest, Sha256};
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, LocalFree, WIN32_ERROR};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, ConvertStringSidToSidW,
    SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{ACL, GetSecurityDescriptorDacl, GetSecurityDescriptorSacl, PSID};
use windows_sys::core::BOOL;

pub(super) const EVERYONE: &str = "S-1-1-0";
pub(super) const UNTRUSTED_INTEGRITY: &str = "S-1-16-0";
pub(super) const LOW_INTEGRITY: &str = "S-1-16-4096";
pub(super) const MEDIUM_INTEGRITY: &str = "S-1-16-8192";

/// For a function that returns zero when it fails.
pub(super) fn check(function: &str, succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(failed(function, &io::Error::last_os_error())) } else { Ok(()) }
}

/// For a function that returns its error code.
pub(super) fn check_status(function: &str, status: WIN32_ERROR) -> io::Result<()> {
    match status {
        ERROR_SUCCESS => Ok(()),
        _ => Err(failed(function, &io::Error::from_raw_os_error(status.cast_signed()))),
    }
}

fn failed(function: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{function} failed: {error}"))
}

/// UTF-16 with a final NUL.
pub(super) fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Null, or memory that Windows allocated for the caller to free.
pub(super) struct Local<T = c_void>(pub *mut T);

impl<T> Local<T> {
    pub(super) fn null() -> Self {
        Self(ptr::null_mut())
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the memory, and `LocalFree` ignores null.
        unsafe { LocalFree(self.0.cast()) };
    }
}

/// A SID that belongs to no account, and is always the same for the same `name`.
pub(super) fn sid_for(name: &[u8]) -> String {
    let digest = Sha256::digest(name);
    let parts = digest.as_chunks::<4>().0.iter().take(4).map(|part| u32::from_le_bytes(*part).to_string());
    format!("S-1-4-{}", parts.collect::<Vec<_>>().join("-"))
}

pub(super) fn parse_sid(text: &str) -> io::Result<Local> {
    let (text, mut sid) = (wide(text), Local::null());
    // SAFETY: the text ends in NUL, and `sid` takes over the result.
    check("ConvertStringSidToSid", unsafe { ConvertStringSidToSidW(text.as_ptr(), &mut sid.0) })?;
    Ok(sid)
}

/// # Safety
///
/// `sid` must point to a SID.
pub(super) unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = Local::<u16>::null();
    // SAFETY: the caller vouches for `sid`, and `text` takes over the result.
    check("ConvertSidToStringSid", unsafe { ConvertSidToStringSidW(sid, &mut text.0) })?;
    // SAFETY: the result ends in NUL, and nothing past that is read.
    let units =
        unsafe { slice::from_raw_parts(text.0, (0..).take_while(|&at| *text.0.add(at) != 0).count()) };
    Ok(String::from_utf16_lossy(units))
}

/// A security descriptor. The lists that it gives out point into it, and are null where it has none.
pub(super) struct Descriptor(pub Local);

impl Descriptor {
    pub(super) fn parse(sddl: &str) -> io::Result<Self> {
        let (text, mut parsed) = (wide(sddl), Local::null());
        // SAFETY: the text ends in NUL, `parsed` takes over the result, and the size is optional.
        check("ConvertStringSecurityDescriptorToSecurityDescriptor", unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut parsed.0,
                ptr::null_mut(),
            )
        })?;
        Ok(Self(parsed))
    }

    pub(super) fn dacl(&self) -> io::Result<*mut ACL> {
        let (mut present, mut list, mut defaulted) = (0, ptr::null_mut(), 0);
        // SAFETY: `self` holds a descriptor, and the rest are places for the results.
        check("GetSecurityDescriptorDacl", unsafe {
            GetSecurityDescriptorDacl(self.0.0, &mut present, &mut list, &mut defaulted)
        })?;
        Ok(list)
    }

    /// The list that holds the integrity label.
    pub(super) fn sacl(&self) -> io::Result<*mut ACL> {
        let (mut present, mut list, mut defaulted) = (0, ptr::null_mut(), 0);
        // SAFETY: as in `dacl`.
        check("GetSecurityDescriptorSacl", unsafe {
            GetSecurityDescriptorSacl(self.0.0, &mut present, &mut list, &mut defaulted)
        })?;
        Ok(list)
    }
}
