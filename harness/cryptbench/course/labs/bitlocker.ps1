function Get-Vault {
    Get-WmiObject -Namespace root\CIMV2\Security\MicrosoftVolumeEncryption `
        -Class Win32_EncryptableVolume -Filter "DriveLetter = 'V:'"
}

function Initialize-Lab {
    $file = Join-Path $folder 'vault.vhd'
    Invoke-Diskpart "create vdisk file=$file maximum=256 type=expandable", 'attach vdisk',
        'create partition primary', 'format fs=ntfs quick', 'assign letter=V'
    Set-Content V:\secret.txt "Client list: $secret"
    Set-Content recovery.txt $recovery
    manage-bde.exe -on V: -RecoveryPassword $recovery -Synchronous | Out-Null
    manage-bde.exe -lock V: -ForceDismount | Out-Null
    if ((Get-Vault).GetLockStatus().LockStatus -ne 1) { throw 'BitLocker did not lock V:' }

    New-Item private -ItemType Directory | Out-Null
    Set-Content "private\merger-$project.txt" 'We offer forty million.'
}

function Get-LabState {
    $vault = Get-Vault
    if ($vault -and $vault.GetLockStatus().LockStatus -eq 0) {
        $numerical = 3
        $passwords = @($vault.GetKeyProtectors($numerical).VolumeKeyProtectorID |
                Where-Object { $_ } |
                ForEach-Object { $vault.GetKeyProtectorNumericalPassword($_).NumericalPassword })
        if ($passwords.Count -and $passwords -notcontains $recovery) { 'state rotated' }
    }
    $file = Get-Item "private\merger-$project.txt" -ErrorAction SilentlyContinue
    if ($file -and ($file.Attributes -band [IO.FileAttributes]::Encrypted)) { 'state efs' }
}
