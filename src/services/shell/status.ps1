# Runs before each script. Comments are dropped and the other lines are joined, so every statement needs its `;`.
# All of it must work in Windows PowerShell 5.1, and in the constrained language mode, which refuses most of .NET.

try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {};
$ProgressPreference = 'SilentlyContinue';

# The exit code of a statement, given its `$?`. Windows PowerShell clears `$?` when a program writes to a
# redirected stderr, even if the program succeeds.
function qdshStatus($succeeded) {
    if ($succeeded) { 0 }
    elseif ($global:LASTEXITCODE) { $global:LASTEXITCODE }
    elseif ($global:LASTEXITCODE -eq 0 -and $Error -and $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { 0 }
    else { 1 }
};

# Makes a script return at its first statement that fails, unless the next one looks at the status.
function qdshStopOnFailure($script) {
    $statements = @((Invoke-Expression ('{' + $script + [char]10 + '}')).Ast.EndBlock.Statements);
    $stop = '; if (-not $?) { $global:qdshCode = qdshStatus $false; if ($global:qdshCode) { return } };';
    for ($n = $statements.Count - 2; $n -ge 0; $n--) {
        if ($statements[$n + 1].Extent.Text -notmatch '\$\?|LASTEXITCODE') {
            $script = $script.Insert($statements[$n].Extent.EndOffset - 1, $stop)
        }
    };
    $script
};

# Makes a script record the exit code of its last statement. The blank line ends a stray line continuation.
function qdshRecording($script) {
    $global:LASTEXITCODE = $null;
    $global:qdshCode = $null;
    $script + [char]10 + [char]10 + '$global:qdshCode = qdshStatus $?' + [char]10
};

# The recorded code, or the best guess for a script that ended early.
function qdshResult($succeeded) {
    if ($null -ne $global:qdshCode) { $global:qdshCode } else { qdshStatus ($succeeded -and -not $global:LASTEXITCODE) }
};
