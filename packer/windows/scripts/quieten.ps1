# Turns off what would use the CPU or a disk during a trial. Windows can undo some of this, so
# each session checks what is really in force.
$policies = 'SOFTWARE\Policies\Microsoft'
$current = 'SOFTWARE\Microsoft\Windows NT\CurrentVersion'

foreach ($service in 'wuauserv', 'UsoSvc', 'WSearch', 'SysMain', 'DiagTrack') {
    if (Test-Path "HKLM:\SYSTEM\CurrentControlSet\Services\$service") {
        Set-MachineValue "SYSTEM\CurrentControlSet\Services\$service" Start 4
    }
}
Set-MachineValue "$current\Schedule\Maintenance" MaintenanceDisabled 1
Set-MachineValue "$policies\Windows NT\SystemRestore" DisableSR 1
Set-MachineValue "$policies\SQMClient\Windows" CEIPEnable 0
Set-MachineValue 'SYSTEM\CurrentControlSet\Control\BitLocker' PreventDeviceEncryption 1
# 1 means that this version has no such task.
foreach ($task in 'Defrag\ScheduledDefrag', 'Maintenance\WinSAT', 'SystemRestore\SR') {
    Invoke-Program schtasks.exe "/change /disable /tn \Microsoft\Windows\$task" @(0, 1)
}

# Tamper protection may refuse or ignore these. The exclusions come first, as it allows those.
try {
    Set-MachineValue "$policies\Windows Defender\Exclusions" Exclusions_Paths 1
    foreach ($path in 'S:\', 'V:\', $Lab) {
        Set-MachineValue "$policies\Windows Defender\Exclusions\Paths" $path '0'
    }
    Set-MachineValue "$policies\Windows Defender\Real-Time Protection" DisableRealtimeMonitoring 1
    Set-MachineValue "$policies\Windows Defender" DisableAntiSpyware 1
} catch {
    Write-Host "Defender stays on: $_"
}

# The high-performance plan, with no sleep. Without hibernation each start is a full one.
Invoke-Program powercfg.exe '/setactive SCHEME_MIN'
Invoke-Program powercfg.exe '/change standby-timeout-ac 0'
Invoke-Program powercfg.exe '/change disk-timeout-ac 0'
Invoke-Program powercfg.exe '/hibernate off' @(0, 1)

# The lab cuts a machine's power, which must not lead to a repair screen.
Invoke-Program bcdedit.exe '/set {current} bootstatuspolicy ignoreallfailures'
Invoke-Program bcdedit.exe '/set {current} recoveryenabled no'
