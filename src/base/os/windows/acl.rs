//! Files and folders that only their owner can read.

use std::ffi::c_void;
use std::fs::File;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr, slice};

use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_READ, INVALID_HANDLE_VALUE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_HEADER, ACL, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation,
    INHERIT_ONLY_ACE, PSID, SECURITY_ATTRIBUTES, SetKernelObjectSecurity, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_FLAG_OPEN_REPARSE_POINT, FILE_GENERIC_READ,
    FILE_GENERIC_WRITE, FILE_READ_DATA, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FILE_WRITE_DATA, READ_CONTROL, WRITE_DAC,
};
use windows_sys::Win32::System::SystemServices::ACCESS_ALLOWED_ACE_TYPE;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::check;
use super::files::open_for;
use super::paths::wide;

const EVERYONE: &str = "S-1-1-0";
/// Everyone, Interactive, Authenticated Users, Users and Guests. Administrators and the system can read anything.
const BROAD_GROUPS: [&str; 5] = [EVERYONE, "S-1-5-4", "S-1-5-11", "S-1-5-32-545", "S-1-5-32-546"];
/// How the accounts and groups of a machine, a domain or Entra ID start.
const ACCOUNT_PREFIXES: [&str; 2] = ["S-1-5-21-", "S-1-12-1-"];

/// Memory that the system allocated for the caller.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it came from `LocalAlloc`, or is null.
        unsafe { LocalFree(self.0) };
    }
}

/// # Safety
/// `sid` must point to a valid SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = ptr::null_mut();
    // SAFETY: on success, `text` is a string that ends in NUL, which is read before it is freed.
    unsafe {
        check(ConvertSidToStringSidW(sid, &raw mut text))?;
        let _text = Allocated(text.cast());
        let length = (0..usize::MAX).take_while(|&at| *text.add(at) != 0).count();
        Ok(String::from_utf16_lossy(slice::from_raw_parts(text, length)))
    }
}

fn own_sid() -> io::Result<String> {
    // A SID has at most 68 bytes, and follows the structure that points to it.
    let (mut token, mut user, mut length) = (ptr::null_mut(), [0_usize; 32], 0);
    // SAFETY: the token is owned from the moment that it is open, and `user` is aligned and as large as is stated.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let _token = OwnedHandle::from_raw_handle(token);
        let size = size_of_val(&user) as u32;
        check(GetTokenInformation(token, TokenUser, user.as_mut_ptr().cast(), size, &raw mut length))?;
        sid_text((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

/// Calls `create` with attributes that admit this user and the system, and take nothing over from the parent folder.
fn privately<T>(
    inheritance: &str,
    create: impl FnOnce(&SECURITY_ATTRIBUTES) -> io::Result<T>,
) -> io::Result<T> {
    let text = format!("D:P(A;{inheritance};FA;;;{})(A;{inheritance};FA;;;SY)\0", own_sid()?);
    let (text, mut descriptor) = (Vec::from_iter(text.encode_utf16()), Allocated(ptr::null_mut()));
    // SAFETY: `text` ends in NUL, and `descriptor` frees the result.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &raw mut descriptor.0,
            ptr::null_mut(),
        )
    })?;
    let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
    create(&SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: descriptor.0, bInheritHandle: 0 })
}

/// Creates a file to append to, for its owner alone. Fails if it exists.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    // Without the right to read, it could not be locked.
    let access = FILE_GENERIC_READ | (FILE_GENERIC_WRITE & !FILE_WRITE_DATA);
    let (path, sharing) = (wide(path)?, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
    privately("", |attributes| {
        let flags = FILE_FLAG_OPEN_REPARSE_POINT;
        // SAFETY: `path` ends in NUL, and a valid handle is new, so the file can own it.
        unsafe {
            match CreateFileW(path.as_ptr(), access, sharing, attributes, CREATE_NEW, flags, ptr::null_mut())
            {
                handle if handle == INVALID_HANDLE_VALUE => Err(io::Error::last_os_error()),
                handle => Ok(File::from_raw_handle(handle)),
            }
        }
    })
}

/// Creates `folder` and its missing parents, for their owner alone. What is made in them inherits that.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().is_empty() || folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), create_private_folder)?;
    let path = wide(folder)?;
    // SAFETY: `path` ends in NUL.
    let created =
        privately("OICI", |attributes| check(unsafe { CreateDirectoryW(path.as_ptr(), attributes) }));
    // Another process may have been quicker.
    created.or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}

/// A security descriptor, and the list in it. With no list, everyone may do anything.
fn read_acl(path: &Path) -> io::Result<(Allocated, *mut ACL)> {
    let file = open_for(path, READ_CONTROL, 0)?;
    let (mut descriptor, mut list) = (Allocated(ptr::null_mut()), ptr::null_mut());
    // SAFETY: the handle is open, what is not wanted may be null, and `descriptor` frees the result.
    let status = unsafe {
        GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            DACL_SECURITY_INFORMATION,
            ptr::null_mut(),
            ptr::null_mut(),
            &raw mut list,
            ptr::null_mut(),
            &raw mut descriptor.0,
        )
    };
    if status == 0 { Ok((descriptor, list)) } else { Err(io::Error::from_raw_os_error(status.cast_signed())) }
}

pub(super) fn copy_acl(from: &Path, to: &Path) -> io::Result<()> {
    let ((descriptor, _), to) = (read_acl(from)?, open_for(to, WRITE_DAC, FILE_FLAG_OPEN_REPARSE_POINT)?);
    // SAFETY: the handle is open, and the descriptor is valid.
    check(unsafe { SetKernelObjectSecurity(to.as_raw_handle(), DACL_SECURITY_INFORMATION, descriptor.0) })
}

/// The SIDs that are allowed to read `path`.
fn readers(path: &Path) -> io::Result<Vec<String>> {
    let (_descriptor, list) = read_acl(path)?;
    if list.is_null() {
        return Ok(vec![EVERYONE.to_owned()]);
    }
    let mut readers = Vec::new();
    // SAFETY: the list lives as long as the descriptor, and an entry is read as the type that its header names.
    unsafe {
        for index in 0..(*list).AceCount {
            let mut entry = ptr::null_mut();
            check(GetAce(list, index.into(), &raw mut entry))?;
            let (header, allowed) = (*entry.cast::<ACE_HEADER>(), entry.cast::<ACCESS_ALLOWED_ACE>());
            if u32::from(header.AceType) == ACCESS_ALLOWED_ACE_TYPE
                && u32::from(header.AceFlags) & INHERIT_ONLY_ACE == 0
                && (*allowed).Mask & (FILE_READ_DATA | GENERIC_READ | GENERIC_ALL) != 0
            {
                readers.push(sid_text((&raw mut (*allowed).SidStart).cast())?);
            }
        }
    }
    Ok(readers)
}

/// If other users can read `path`, the command that stops them.
pub(crate) fn others_can_read(path: &Path) -> Option<String> {
    let own = own_sid().ok()?;
    let is_other = |sid: &&String| {
        let is_account = ACCOUNT_PREFIXES.iter().any(|prefix| sid.starts_with(prefix));
        **sid != own && (is_account || BROAD_GROUPS.contains(&sid.as_str()))
    };
    let others: Vec<_> = readers(path).ok()?.iter().filter(is_other).map(|sid| format!("*{sid}")).collect();
    let (path, removed) = (path.display(), others.join(" "));
    (!others.is_empty())
        .then(|| format!("icacls \"{path}\" /inheritance:r /grant:r *{own}:F /remove:g {removed}"))
}
