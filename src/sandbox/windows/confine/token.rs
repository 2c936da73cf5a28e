//! Access tokens: the restricted one of a command, and the reduced one of the script worker.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr, slice};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Security::{
    AdjustTokenPrivileges, CreateRestrictedToken, DISABLE_MAX_PRIVILEGE, GetLengthSid, GetTokenInformation,
    LUA_TOKEN, LUID_AND_ATTRIBUTES, SE_PRIVILEGE_REMOVED, SID_AND_ATTRIBUTES, SetTokenInformation,
    TOKEN_ADJUST_DEFAULT, TOKEN_ADJUST_PRIVILEGES, TOKEN_ASSIGN_PRIMARY, TOKEN_DEFAULT_DACL, TOKEN_DUPLICATE,
    TOKEN_GROUPS, TOKEN_INFORMATION_CLASS, TOKEN_MANDATORY_LABEL, TOKEN_PRIVILEGES, TOKEN_QUERY, TOKEN_USER,
    TokenDefaultDacl, TokenIntegrityLevel, TokenLogonSid, TokenPrivileges, TokenUser, WRITE_RESTRICTED,
};
use windows_sys::Win32::System::SystemServices::SE_GROUP_INTEGRITY;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::win32::{Descriptor, EVERYONE, LOW_INTEGRITY, check, parse_sid, sid_text};

/// Room for the longest answer that is asked for here: every privilege that Windows has takes under 500 bytes.
const INFORMATION_WORDS: usize = 512;

pub(super) struct Token(OwnedHandle);

impl Token {
    pub(super) fn of_this_process() -> io::Result<Self> {
        let access = TOKEN_QUERY
            | TOKEN_DUPLICATE
            | TOKEN_ASSIGN_PRIMARY
            | TOKEN_ADJUST_DEFAULT
            | TOKEN_ADJUST_PRIVILEGES;
        let mut handle = ptr::null_mut();
        // SAFETY: the process's pseudo-handle is always valid, and `handle` is a place for the result.
        check("OpenProcessToken", unsafe { OpenProcessToken(GetCurrentProcess(), access, &mut handle) })?;
        // SAFETY: the handle is open, and has no other owner.
        Ok(Self(unsafe { OwnedHandle::from_raw_handle(handle) }))
    }

    pub(super) fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }

    pub(super) fn user(&self) -> io::Result<String> {
        let answer = self.information(TokenUser)?;
        // SAFETY: the answer is a `TOKEN_USER`, whose SID lies in the same buffer.
        unsafe { sid_text((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid) }
    }

    fn logon_session(&self) -> io::Result<String> {
        let answer = self.information(TokenLogonSid)?;
        // SAFETY: the answer is a `TOKEN_GROUPS`, and the buffer has room for its first entry in any case.
        let groups = unsafe { &*answer.as_ptr().cast::<TOKEN_GROUPS>() };
        if groups.GroupCount == 0 {
            return Err(io::Error::other("this process belongs to no logon session"));
        }
        // SAFETY: the first entry is there, and its SID lies in the same buffer.
        unsafe { sid_text(groups.Groups[0].Sid) }
    }

    /// A copy that can write only what is of low integrity, and allows both the user and one of these SIDs to.
    ///
    /// The restriction alone would not do: it does not apply to a folder's right to delete what is in it.
    pub(super) fn write_restricted(&self, creator: &str, folders: &[String]) -> io::Result<Self> {
        // No process starts without these two, since system libraries write the desktop and some devices.
        let logon_session = self.logon_session()?;
        let mut names = vec![logon_session.as_str(), EVERYONE, creator];
        names.extend(folders.iter().map(String::as_str).filter(|folder| *folder != creator));
        let sids = names.into_iter().map(parse_sid).collect::<io::Result<Vec<_>>>()?;
        let list: Vec<_> = sids.iter().map(|sid| SID_AND_ATTRIBUTES { Sid: sid.0, Attributes: 0 }).collect();
        let (flags, mut handle) = (DISABLE_MAX_PRIVILEGE | LUA_TOKEN | WRITE_RESTRICTED, ptr::null_mut());
        let count = list.len() as u32;
        // SAFETY: `list` has `count` entries, whose SIDs outlive the call. The other two lists are empty.
        check("CreateRestrictedToken", unsafe {
            let (no_groups, no_privileges) = (ptr::null(), ptr::null());
            CreateRestrictedToken(
                self.handle(),
                flags,
                0,
                no_groups,
                0,
                no_privileges,
                count,
                list.as_ptr(),
                &mut handle,
            )
        })?;
        // SAFETY: the handle is open, and has no other owner.
        let token = Self(unsafe { OwnedHandle::from_raw_handle(handle) });
        // Without a restricting SID here, a command could not write the pipes that it creates.
        token.set_default_dacl(&format!("D:(A;;GA;;;SY)(A;;GA;;;{})(A;;GA;;;{creator})", self.user()?))?;
        token.lower_integrity(LOW_INTEGRITY)?;
        Ok(token)
    }

    fn set_default_dacl(&self, sddl: &str) -> io::Result<()> {
        let descriptor = Descriptor::parse(sddl)?;
        let value = TOKEN_DEFAULT_DACL { DefaultDacl: descriptor.dacl()? };
        // SAFETY: the value has the type of this class, and its list outlives the call, which copies it.
        check("SetTokenInformation", unsafe {
            let size = size_of_val(&value) as u32;
            SetTokenInformation(self.handle(), TokenDefaultDacl, (&raw const value).cast(), size)
        })
    }

    /// The level cannot be raised again.
    pub(super) fn lower_integrity(&self, level: &str) -> io::Result<()> {
        let sid = parse_sid(level)?;
        let label = SID_AND_ATTRIBUTES { Sid: sid.0, Attributes: SE_GROUP_INTEGRITY.cast_unsigned() };
        let value = TOKEN_MANDATORY_LABEL { Label: label };
        // SAFETY: the value has the type of this class, and its SID outlives the call, which copies it.
        check("SetTokenInformation", unsafe {
            let size = size_of_val(&value) as u32 + GetLengthSid(sid.0);
            SetTokenInformation(self.handle(), TokenIntegrityLevel, (&raw const value).cast(), size)
        })
    }

    /// A privilege that is removed, unlike one that is disabled, cannot be enabled again.
    pub(super) fn remove_privileges(&self) -> io::Result<()> {
        let mut answer = self.information(TokenPrivileges)?;
        let held = answer.as_mut_ptr().cast::<TOKEN_PRIVILEGES>();
        // SAFETY: the answer is a `TOKEN_PRIVILEGES`, with as many entries as it says.
        let privileges = unsafe {
            let first = (&raw mut (*held).Privileges).cast::<LUID_AND_ATTRIBUTES>();
            slice::from_raw_parts_mut(first, (*held).PrivilegeCount as usize)
        };
        for privilege in privileges {
            privilege.Attributes = SE_PRIVILEGE_REMOVED;
        }
        // SAFETY: `held` is still that list, and the previous state is not asked for.
        check("AdjustTokenPrivileges", unsafe {
            AdjustTokenPrivileges(self.handle(), 0, held, 0, ptr::null_mut(), ptr::null_mut())
        })
    }

    /// The answer is in words so that it is aligned, and on the heap because it points into itself.
    fn information(&self, class: TOKEN_INFORMATION_CLASS) -> io::Result<Vec<usize>> {
        let (mut answer, mut used) = (vec![0; INFORMATION_WORDS], 0);
        let size = size_of_val(answer.as_slice()) as u32;
        // SAFETY: the buffer has `size` bytes, and a longer answer is an error.
        check("GetTokenInformation", unsafe {
            GetTokenInformation(self.handle(), class, answer.as_mut_ptr().cast(), size, &mut used)
        })?;
        Ok(answer)
    }
}
