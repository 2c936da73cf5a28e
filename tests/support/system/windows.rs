//! What stands for signals and file modes on Windows, and what differs under Wine.

use std::ffi::{CStr, OsString, c_char, c_void};
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::{env, fs, io};

use windows_sys::Win32::Foundation::{HMODULE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Threading::{
    CreateRemoteThread, LPTHREAD_START_ROUTINE, OpenProcess, PROCESS_SYNCHRONIZE, TerminateProcess,
    WaitForSingleObject,
};

/// The tool that qdsh offers for commands.
pub const SHELL: &str = "pwsh";
/// How a user ends a server.
pub const END: Signal = Signal::INT;

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::upper_case_acronyms, reason = "named as on Unix")]
pub enum Signal {
    /// Ctrl-C.
    INT,
    KILL,
}

// Declared here so that the product's build of `windows-sys` needs no further feature.
#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleA(name: *const c_char) -> HMODULE;
    fn GetProcAddress(module: HMODULE, name: *const c_char) -> LPTHREAD_START_ROUTINE;
}

fn exported(library: &CStr, name: &CStr) -> LPTHREAD_START_ROUTINE {
    // SAFETY: both names end in a NUL.
    unsafe { GetProcAddress(GetModuleHandleA(library.as_ptr()), name.as_ptr()) }
}

pub fn is_wine() -> bool {
    exported(c"ntdll.dll", c"wine_get_version").is_some()
}

/// What programs need of the environment, for a world in `root`.
pub fn variables(root: &Path) -> Vec<(&'static str, OsString)> {
    let inherited = ["PATH", "PATHEXT", "SystemRoot", "ComSpec", "ProgramFiles", "TEMP", "TMP"];
    let inherited = inherited.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let homes = ["USERPROFILE", "HOME"].map(|name| (name, root.join("home").into()));
    // Git for Windows is installed with `core.autocrlf` on.
    let git = ("GIT_CONFIG_NOSYSTEM", "1".into());
    // Wine enforces no sandbox, so qdsh would refuse every confined command.
    let unconfined = is_wine().then(|| ("DSH_PERMISSION_MODE", "danger-full-access".into()));
    inherited.chain(homes).chain([git]).chain(unconfined).collect()
}

pub fn send(child: &Child, signal: Signal) {
    let process = child.as_raw_handle();
    match signal {
        // SAFETY: `child` keeps the handle open.
        Signal::KILL => assert!(unsafe {
            // It fails for a process that is ending by itself.
            TerminateProcess(process, 1) != 0 || WaitForSingleObject(process, 10_000) == WAIT_OBJECT_0
        }),
        // A console delivers Ctrl-C by starting this thread in all of its processes, which would include the tests.
        Signal::INT => {
            let (routine, ctrl_c) = (exported(c"kernelbase.dll", c"CtrlRoutine"), null::<c_void>());
            assert!(routine.is_some());
            // SAFETY: the library has the same address in every process, and the routine takes an event's number.
            let thread = unsafe { CreateRemoteThread(process, null(), 0, routine, ctrl_c, 0, null_mut()) };
            assert!(!thread.is_null(), "{}", io::Error::last_os_error());
            // SAFETY: the handle is new.
            drop(unsafe { OwnedHandle::from_raw_handle(thread) });
        }
    }
}

pub fn is_gone(pid: i32) -> bool {
    // SAFETY: the handle is new, and is used only if it is not null.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid.cast_unsigned());
        process.is_null()
            || WaitForSingleObject(OwnedHandle::from_raw_handle(process).as_raw_handle(), 0) == WAIT_OBJECT_0
    }
}

/// A new process does not share its parent's open files here, so there is nothing to wait for.
pub fn wait_unlocked(_: impl AsRef<Path>) {}

pub fn write_program(path: &Path, content: &[u8]) {
    fs::write(path, content).unwrap();
}

/// Needs Developer Mode or an administrator.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    // A target with a forward slash is stored, but cannot be followed.
    let (target, link) = (target.as_ref().components().collect::<PathBuf>(), link.as_ref());
    let is_folder = link.parent().unwrap().join(&target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }?;
    // Wine reports success and makes nothing.
    link.symlink_metadata().map(drop)
}

/// Of a mode, Windows has whether a file may be written, and whether it is private.
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    let path = path.as_ref();
    let run = |command: &mut Command| assert!(command.output().unwrap().status.success(), "{command:?}");
    // Wine makes up a file's ACL from its mode on Linux.
    if is_wine() {
        return run(Command::new("env").args(["chmod", &format!("{mode:o}")]).arg(path));
    }
    if mode == 0o600 {
        let owner = format!("{}:F", env::var("USERNAME").unwrap());
        run(Command::new("icacls").arg(path).args(["/inheritance:r", "/grant:r", &owner]));
    }
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions).unwrap();
}
