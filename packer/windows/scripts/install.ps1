# Installs the harness's Python, the benchmarks and the encryption programs.
$payload = "$(Find-Cd 'scripts\run.ps1')\payload"

function Get-Payload([string]$Pattern) {
    Get-ChildItem $payload -Filter $Pattern | ForEach-Object { $_.FullName }
}

function Add-ToPath([string]$Folder) {
    $path = [Environment]::GetEnvironmentVariable('Path', 'Machine')
    [Environment]::SetEnvironmentVariable('Path', "$Folder;$path", 'Machine')
}

$parts = 'Include_doc=0 Include_test=0 Include_tcltk=0 Include_launcher=0'
Invoke-Program (Get-Payload 'python-*.exe') "/quiet /log $Lab\python.log InstallAllUsers=1 TargetDir=C:\Python38 $parts"
Invoke-Program C:\Python38\python.exe "-m pip install --no-index --find-links $payload\wheels pytest"
Add-ToPath 'C:\Python38;C:\Python38\Scripts'

Invoke-Program msiexec.exe "/i $(Get-Payload 'fio-*.msi') /qn /norestart /l* $Lab\fio.log"
Add-ToPath "$env:ProgramFiles\fio"

try {
    Invoke-Program msiexec.exe "/i $(Get-Payload 'VeraCrypt*.msi') /qn /norestart /l* $Lab\veracrypt.log ACCEPTLICENSE=YES"
} catch {
    # Its makers offer the MSI for Windows 10 and later, and their other installer is not silent.
    if ([Environment]::OSVersion.Version.Major -ge 10) { throw }
    Write-Host "VeraCrypt is left out, so its scheme is skipped: $_"
}

# The rest are there only if the user supplied them.
if (Test-Path "$payload\truecrypt") {
    Invoke-Program xcopy.exe "$payload\truecrypt `"$env:ProgramFiles\TrueCrypt`" /e /i /q"
}
if (Test-Path "$payload\iozone") {
    Invoke-Program xcopy.exe "$payload\iozone `"$env:ProgramFiles\IOzone`" /e /i /q"
    Add-ToPath "$env:ProgramFiles\IOzone"
}
if (Test-Path "$payload\diskcryptor") {
    # Its installer does no more than this, but may wait for a click first.
    Invoke-Program xcopy.exe "$payload\diskcryptor `"$env:ProgramFiles\dcrypt`" /e /i /q"
    Invoke-Program "$env:ProgramFiles\dcrypt\dcinst.exe" '-setup'
}
if (Test-Path "$payload\bestcrypt") {
    Invoke-Program cmd.exe "/c cd /d $payload\bestcrypt && install.cmd"
}

# Else .NET would compile its libraries when a clone is idle, which is between trials.
foreach ($ngen in @(Get-ChildItem "$env:SystemRoot\Microsoft.NET\Framework*\v*\ngen.exe")) {
    try {
        Invoke-Program $ngen.FullName 'executeQueuedItems /silent'
    } catch {
        Write-Host "Some .NET libraries are left to compile: $_"
    }
}
