//! The text that PowerShell is given. By itself it exits with 1 whatever a program's code was, and Windows PowerShell
//! writes in the console's code page.

use std::ffi::OsString;

const FUNCTIONS: &str = include_str!("status.ps1");

/// Windows PowerShell's default policy refuses every script file, and `npm` is one. This is PowerShell 7's default.
const FLAGS: [&str; 6] =
    ["-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "RemoteSigned", "-Command"];

/// `exit` is only the fallback, since it drops a table that is still being formatted.
const EXIT: &str = "$qdshCode = qdshResult $?; if ($qdshCode) { try { $Host.SetShouldExit($qdshCode) } catch { exit $qdshCode } }";

/// One line, which defines what the other texts here call.
pub(crate) fn prelude() -> String {
    FUNCTIONS.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ")
}

/// The arguments that run `script`, and exit with the code of its last statement.
pub(super) fn run(script: &str) -> Vec<OsString> {
    arguments(&format!("{} Invoke-Expression (qdshRecording {}); {EXIT}", prelude(), quote(script)))
}

/// Like [`run`], but the first statement that fails ends it. Windows PowerShell has no `&&` to say so.
pub(super) fn run_until_failure(script: &str) -> Vec<OsString> {
    let script = format!("(qdshStopOnFailure {})", quote(script));
    arguments(&format!("trap {{ break }}; {} Invoke-Expression (qdshRecording {script}); {EXIT}", prelude()))
}

/// The arguments of a shell that runs each line of its stdin.
pub(crate) fn read_stdin() -> Vec<OsString> {
    arguments("-")
}

fn arguments(command: &str) -> Vec<OsString> {
    FLAGS.into_iter().chain([command]).map(OsString::from).collect()
}

/// Lines for a shell that [reads stdin](read_stdin). They run `script` with its errors on stdout, and then write
/// `label` and its exit code to stderr. The constrained language mode can reach stderr only through a program.
pub(crate) fn run_and_report(script: &str, label: &str) -> String {
    let script = quote_as_ascii(script);
    format!(
        ". {{ try {{ Invoke-Expression ('. {{' + (qdshRecording {script}) + '}} 2>&1') }} \
             catch {{ $global:qdshCode = 1; $_ }} }} | \
         ForEach-Object {{ if ($_ -is [Management.Automation.ErrorRecord]) {{ \"$_\" }} else {{ $_ }} }}\n\
         $qdshCode = qdshResult $?; try {{ [Console]::Error.WriteLine(\"{label}$qdshCode\") }} \
             catch {{ cmd.exe /d /c \"echo {label}$qdshCode >&2\" }}\n"
    )
}

/// `text` as a literal. PowerShell takes the typographic single quotes for `'` too.
pub(super) fn quote(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("'{}'", doubled.collect::<String>())
}

/// `text` as a literal on one line of ASCII, since stdin is read in whichever code page the console has.
fn quote_as_ascii(text: &str) -> String {
    let escaped = text.encode_utf16().map(|unit| match u8::try_from(unit).map(char::from) {
        Ok(special @ ('`' | '$' | '"')) => format!("`{special}"),
        Ok('\n') => "`n".to_owned(),
        Ok(plain @ ' '..='~') => plain.to_string(),
        _ => format!("$([char]{unit})"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
