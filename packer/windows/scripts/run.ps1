# Runs one of the other scripts, with the helpers that they share. All are valid PowerShell 2.0,
# which ends with status 0 after an error unless it is told otherwise.
param([string]$Script)
$ErrorActionPreference = 'Stop'
$Lab = "$env:ProgramData\cryptbench"
$SshFolder = "$env:ProgramData\ssh"
$SlowSeconds = 600

# The host follows a build and a boot on the serial port, which works before SSH does.
function Write-Serial([string[]]$Lines) {
    $Lines | ForEach-Object { Write-Host $_ }
    try {
        $port = New-Object System.IO.Ports.SerialPort 'COM1'
        $port.Open()
        try { $Lines | ForEach-Object { $port.WriteLine($_) } } finally { $port.Close() }
    } catch {
        Write-Host "The serial port cannot be written: $_"
    }
}

function Write-Stage([string]$Step) {
    Write-Serial "cryptbench: $(Split-Path -Leaf $Script): $Step"
}

# How the logs of Setup, of the drivers and of the installers end.
function Send-Logs {
    $ErrorActionPreference = 'SilentlyContinue'
    $panther = "$env:SystemRoot\Panther"
    $logs = "$panther\setup*.log", "$panther\UnattendGC\setup*.log",
        "$env:SystemRoot\INF\setupapi.dev.log", "$Lab\*.log"
    foreach ($log in @(Get-ChildItem $logs)) {
        Write-Serial (@("--- $($log.FullName)") + @(Get-Content $log.FullName | Select-Object -Last 40))
    }
}

# Waits for a program, even one with a window. 3010 is success that wants a restart.
# The host gives up on one that hangs, so by then it must have the program's name and the logs.
function Invoke-Program([string]$Program, [string]$Arguments, [int[]]$Success = @(0, 3010)) {
    Write-Stage "running $Program $Arguments"
    $start = New-Object System.Diagnostics.ProcessStartInfo $Program, $Arguments
    $start.UseShellExecute = $false
    $process = [System.Diagnostics.Process]::Start($start)
    if (-not $process.WaitForExit($SlowSeconds * 1000)) {
        Send-Logs
        Write-Stage "still waiting for $Program $Arguments"
        $process.WaitForExit()
    }
    if ($Success -notcontains $process.ExitCode) {
        throw "$Program $Arguments ended with status $($process.ExitCode)"
    }
}

function Set-MachineValue([string]$Key, [string]$Name, $Value) {
    [Microsoft.Win32.Registry]::SetValue("HKEY_LOCAL_MACHINE\$Key", $Name, $Value)
}

# The CD that holds this file. Drive letters depend on the order in which drives are found.
function Find-Cd([string]$File) {
    foreach ($attempt in 1..60) {
        foreach ($drive in [System.IO.DriveInfo]::GetDrives()) {
            if ($drive.DriveType -eq 'CDRom' -and (Test-Path "$($drive.Name)$File")) {
                return $drive.Name.TrimEnd('\')
            }
        }
        Start-Sleep -Seconds 1
    }
    throw "no CD holds $File"
}

function Read-Text([string]$Path) {
    [System.IO.File]::ReadAllText($Path).Trim()
}

# sshd ignores the file if anyone but SYSTEM and Administrators can write it.
function Set-AuthorizedKey([string]$Key) {
    $file = "$SshFolder\administrators_authorized_keys"
    Set-Content -Path $file -Value $Key -Encoding Ascii
    Invoke-Program icacls.exe "$file /inheritance:r /grant *S-1-5-18:F /grant *S-1-5-32-544:F"
}

try {
    Write-Stage 'begun'
    & $Script
    Write-Stage 'done'
} catch {
    $failure = "$_" -replace '\s+', ' '
    # The logs go first, since the host stops the machine at the next line.
    Send-Logs
    Write-Serial "cryptbench: FAILED: $(Split-Path -Leaf $Script): $failure"
    exit 1
}
