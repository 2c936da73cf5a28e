//! What the script worker gives up before it reads a script.

use std::hash::RandomState;
use std::io::{self, BufRead};

use win32job::Job;
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_ACTIVE_PROCESS, JOB_OBJECT_UILIMIT_DESKTOP, JOB_OBJECT_UILIMIT_DISPLAYSETTINGS,
    JOB_OBJECT_UILIMIT_EXITWINDOWS, JOB_OBJECT_UILIMIT_GLOBALATOMS, JOB_OBJECT_UILIMIT_HANDLES,
    JOB_OBJECT_UILIMIT_READCLIPBOARD, JOB_OBJECT_UILIMIT_SYSTEMPARAMETERS, JOB_OBJECT_UILIMIT_WRITECLIPBOARD,
    JOBOBJECT_BASIC_LIMIT_INFORMATION, JOBOBJECT_BASIC_UI_RESTRICTIONS, JOBOBJECTINFOCLASS,
    JobObjectBasicLimitInformation, JobObjectBasicUIRestrictions, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    PROCESS_MITIGATION_POLICY, ProcessChildProcessPolicy, ProcessDynamicCodePolicy,
    ProcessExtensionPointDisablePolicy, ProcessFontDisablePolicy, ProcessImageLoadPolicy,
    ProcessSignaturePolicy, ProcessSystemCallDisablePolicy, SetProcessMitigationPolicy,
};

use super::token::Token;
use super::win32::{UNTRUSTED_INTEGRITY, check};

const NO_USER_INTERFACE: u32 = JOB_OBJECT_UILIMIT_DESKTOP
    | JOB_OBJECT_UILIMIT_DISPLAYSETTINGS
    | JOB_OBJECT_UILIMIT_EXITWINDOWS
    | JOB_OBJECT_UILIMIT_GLOBALATOMS
    | JOB_OBJECT_UILIMIT_HANDLES
    | JOB_OBJECT_UILIMIT_READCLIPBOARD
    | JOB_OBJECT_UILIMIT_SYSTEMPARAMETERS
    | JOB_OBJECT_UILIMIT_WRITECLIPBOARD;

/// Each policy is a word of flags, named here as in its `PROCESS_MITIGATION_*` structure.
const MITIGATIONS: [(PROCESS_MITIGATION_POLICY, u32); 7] = [
    (ProcessChildProcessPolicy, 0b1),          // NoChildProcessCreation
    (ProcessDynamicCodePolicy, 0b1),           // ProhibitDynamicCode
    (ProcessExtensionPointDisablePolicy, 0b1), // DisableExtensionPoints
    (ProcessFontDisablePolicy, 0b1),           // DisableNonSystemFonts
    (ProcessImageLoadPolicy, 0b11),            // NoRemoteImages, NoLowMandatoryLabelImages
    (ProcessSignaturePolicy, 0b1),             // MicrosoftSignedOnly
    (ProcessSystemCallDisablePolicy, 0b1),     // DisallowWin32kSystemCalls
];

/// Leaves this process no privilege, no child process, and the lowest integrity, at which it can write no file.
pub(crate) fn confine_self() -> io::Result<()> {
    // qdsh puts this process in its job before it sends anything, and could not once the limits below are set.
    io::stdin().lock().fill_buf()?;
    // The system's random generator may open a device when it is first used, which would be refused later.
    let _seeded = RandomState::new();
    let job = Job::create().map_err(io::Error::other)?;
    let alone = JOBOBJECT_BASIC_LIMIT_INFORMATION {
        LimitFlags: JOB_OBJECT_LIMIT_ACTIVE_PROCESS,
        ActiveProcessLimit: 1,
        ..Default::default()
    };
    limit(&job, JobObjectBasicLimitInformation, &alone)?;
    job.assign_current_process().map_err(io::Error::other)?;

    // These are further layers, which Windows may refuse: limits on the user interface in a nested job, a policy that
    // is newer than the system, or one that a library already loaded rules out.
    let no_interface = JOBOBJECT_BASIC_UI_RESTRICTIONS { UIRestrictionsClass: NO_USER_INTERFACE };
    let _ = limit(&job, JobObjectBasicUIRestrictions, &no_interface);
    for (policy, flags) in MITIGATIONS {
        // SAFETY: the buffer has the size that is given.
        unsafe { SetProcessMitigationPolicy(policy, (&raw const flags).cast(), size_of_val(&flags)) };
    }
    // The job lasts as long as its process. With the handle closed, nothing can lift its limits.
    drop(job);

    let token = Token::of_this_process()?;
    token.remove_privileges()?;
    token.lower_integrity(UNTRUSTED_INTEGRITY)
}

fn limit<T>(job: &Job, class: JOBOBJECTINFOCLASS, value: &T) -> io::Result<()> {
    // SAFETY: the job is open, and Windows refuses a value whose size does not fit the class.
    check("SetInformationJobObject", unsafe {
        SetInformationJobObject(
            job.handle() as _,
            class,
            std::ptr::from_ref(value).cast(),
            size_of::<T>() as u32,
        )
    })
}
