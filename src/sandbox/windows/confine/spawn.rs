//! Starts a process under another token, which the standard library cannot do.

use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, iter, ptr};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0};
use windows_sys::Win32::System::Threading::{
    CreateProcessAsUserW, DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess,
    INFINITE, InitializeProcThreadAttributeList, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_INFORMATION,
    STARTF_USESTDHANDLES, STARTUPINFOEXW, STARTUPINFOW, UpdateProcThreadAttribute, WaitForSingleObject,
};

use super::token::Token;
use super::win32::{check, wide};

/// Runs `program` with this process's environment, folder, console and standard streams, and gives its exit code.
pub(super) fn run_with_token<'a>(
    token: &Token,
    program: &'a Path,
    args: impl Iterator<Item = &'a OsStr>,
) -> io::Result<i32> {
    let process = start(token, program, command_line(iter::once(program.as_os_str()).chain(args)))?;
    // SAFETY: the handle is open.
    let waited = unsafe { WaitForSingleObject(process.as_raw_handle(), INFINITE) };
    check("WaitForSingleObject", (waited == WAIT_OBJECT_0).into())?;
    let mut code = 0;
    // SAFETY: the handle is open, and `code` is a place for the result.
    check("GetExitCodeProcess", unsafe { GetExitCodeProcess(process.as_raw_handle(), &mut code) })?;
    Ok(code.cast_signed())
}

fn start(token: &Token, program: &Path, mut command_line: Vec<u16>) -> io::Result<OwnedHandle> {
    let streams = [
        inheritable(io::stdin().as_handle())?,
        inheritable(io::stdout().as_handle())?,
        inheritable(io::stderr().as_handle())?,
    ];
    let [input, output, error] =
        streams.each_ref().map(|stream| stream.as_ref().map_or(ptr::null_mut(), AsRawHandle::as_raw_handle));
    // Access is checked when a file is opened, so any other handle that qdsh inherited would get past the token.
    let inherited: Vec<HANDLE> = streams.iter().flatten().map(AsRawHandle::as_raw_handle).collect();

    let mut size = 0;
    // SAFETY: with no list the call only gives the size, and is documented to report failure.
    unsafe { InitializeProcThreadAttributeList(ptr::null_mut(), 1, 0, &mut size) };
    let mut storage = vec![0_usize; size.div_ceil(size_of::<usize>())];
    let attributes = storage.as_mut_ptr().cast();
    // SAFETY: the storage has `size` bytes.
    check("InitializeProcThreadAttributeList", unsafe {
        InitializeProcThreadAttributeList(attributes, 1, 0, &mut size)
    })?;
    // SAFETY: the list is initialised, and this runs before its storage is freed.
    let _delete = scopeguard::guard((), |()| unsafe { DeleteProcThreadAttributeList(attributes) });
    // SAFETY: the list has room for one attribute, and `inherited` outlives it.
    check("UpdateProcThreadAttribute", unsafe {
        let (kind, size) = (PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize, size_of_val(inherited.as_slice()));
        UpdateProcThreadAttribute(
            attributes,
            0,
            kind,
            inherited.as_ptr().cast(),
            size,
            ptr::null_mut(),
            ptr::null(),
        )
    })?;

    let startup = STARTUPINFOEXW {
        StartupInfo: STARTUPINFOW {
            cb: size_of::<STARTUPINFOEXW>() as u32,
            dwFlags: STARTF_USESTDHANDLES,
            hStdInput: input,
            hStdOutput: output,
            hStdError: error,
            ..STARTUPINFOW::default()
        },
        lpAttributeList: attributes,
    };
    let (program, mut started) = (wide(program), PROCESS_INFORMATION::default());
    // SAFETY: both strings end in NUL, the command line is writable, and each null pointer asks for a default.
    // A restricted copy of the caller's own token takes no privilege.
    check("CreateProcessAsUser", unsafe {
        CreateProcessAsUserW(
            token.handle(),
            program.as_ptr(),
            command_line.as_mut_ptr(),
            ptr::null(),
            ptr::null(),
            1,
            EXTENDED_STARTUPINFO_PRESENT,
            ptr::null(),
            ptr::null(),
            (&raw const startup).cast(),
            &mut started,
        )
    })?;
    // SAFETY: both handles are open, and have no other owner.
    let [process, _thread] =
        [started.hProcess, started.hThread].map(|raw| unsafe { OwnedHandle::from_raw_handle(raw) });
    Ok(process)
}

/// A copy of a standard stream that a child can inherit, unless this process lacks the stream.
fn inheritable(stream: BorrowedHandle<'_>) -> io::Result<Option<OwnedHandle>> {
    if stream.as_raw_handle().is_null() {
        return Ok(None);
    }
    let copy = stream.try_clone_to_owned()?;
    // SAFETY: the handle is open.
    check("SetHandleInformation", unsafe {
        SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
    })?;
    Ok(Some(copy))
}

/// Quotes each word for the C runtime, where backslashes are special only before a quote. The line ends in NUL.
fn command_line<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u16> {
    const QUOTE: u16 = b'"' as u16;
    const BACKSLASH: u16 = b'\\' as u16;
    let mut line = Vec::new();
    for word in words {
        line.push(QUOTE);
        let mut backslashes = 0;
        for unit in word.encode_wide() {
            if unit == QUOTE {
                line.extend(iter::repeat_n(BACKSLASH, backslashes + 1));
            }
            backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
            line.push(unit);
        }
        line.extend(iter::repeat_n(BACKSLASH, backslashes).chain([QUOTE, b' '.into()]));
    }
    line.pop();
    line.push(0);
    line
}
