# Runs at each start of a clone. At first it takes its name and the lab's key from the seed CD.
if (-not (Test-Path "$Lab\scratch-serial")) {
    $seed = Find-Cd 'scratch-serial'
    $name = Read-Text "$seed\computer-name"
    if ($env:COMPUTERNAME -ne $name) {
        $status = (Get-WmiObject Win32_ComputerSystem).Rename($name).ReturnValue
        if ($status -ne 0) {
            throw "renaming the computer to $name gave status $status"
        }
        # sshd stays off, so that the host never reaches a machine that is about to restart.
        Invoke-Program shutdown.exe '/r /f /t 0'
        return
    }
    Set-AuthorizedKey (Read-Text "$seed\authorized_keys")
    # The workload `boot` ends at sshd's start, which must not wait for this task's turn.
    Invoke-Program sc.exe 'config sshd start= auto'
    # The guest harness touches no disk without this marker, and only the disk it names.
    Set-Content -Path "$Lab\scratch-serial" -Value (Read-Text "$seed\scratch-serial") -Encoding Ascii
}

Start-Service sshd
Write-Serial 'cryptbench: Started sshd'
