# Runs at the console, and does all that must happen before Packer can connect.
$cd = Find-Cd 'scripts\run.ps1'
New-Item -ItemType Directory -Force -Path $Lab | Out-Null
Copy-Item -Path "$cd\scripts\run.ps1", "$cd\scripts\identity.ps1", "$cd\password" -Destination $Lab
Invoke-Program attrib.exe "-r $Lab\*"

Set-MachineValue 'SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon' AutoAdminLogon '0'
Invoke-Program net.exe 'accounts /maxpwage:unlimited'
Invoke-Program powercfg.exe '/change standby-timeout-ac 0'

# Set before the network card has a driver, so that the build fetches no update.
Set-MachineValue 'SOFTWARE\Policies\Microsoft\Windows\WindowsUpdate\AU' NoAutoUpdate 1
Set-MachineValue 'SOFTWARE\Policies\Microsoft\WindowsStore' AutoDownload 2

# wusa refuses to run in a remote session. 2359302 means that it is installed already, and
# -2145124329 (0x80240017) that a later update has replaced it.
foreach ($update in @(Get-Content "$cd\updates")) {
    Invoke-Program wusa.exe "$cd\payload\$update /quiet /norestart" @(0, 3010, 2359302, -2145124329)
}

# Windows asks before it installs a driver from a publisher that it does not trust yet.
$publishers = New-Object System.Security.Cryptography.X509Certificates.X509Store 'TrustedPublisher', 'LocalMachine'
$publishers.Open('ReadWrite')
foreach ($catalogue in @(Get-ChildItem "$cd\payload\drivers" -Recurse -Filter *.cat)) {
    $publishers.Add((Get-AuthenticodeSignature $catalogue.FullName).SignerCertificate)
}
$publishers.Close()
# 259 means that no device needs it now. A clone's scratch disk will.
foreach ($driver in @(Get-ChildItem "$cd\payload\drivers" -Recurse -Filter *.inf)) {
    Invoke-Program pnputil.exe "-i -a $($driver.FullName)" @(0, 259, 3010)
}

$openssh = "$env:ProgramFiles\OpenSSH"
Invoke-Program xcopy.exe "$cd\payload\OpenSSH-Win64 `"$openssh`" /e /i /q"
Invoke-Program powershell.exe "-NoProfile -ExecutionPolicy Bypass -File `"$openssh\install-sshd.ps1`""
Invoke-Program sc.exe 'config sshd start= delayed-auto'
# Its first start makes its folder and host keys, with the permissions that it insists on.
Start-Service sshd
Stop-Service sshd
Set-Content -Path "$SshFolder\sshd_config" -Encoding Ascii -Value @(
    'AuthorizedKeysFile __PROGRAMDATA__/ssh/administrators_authorized_keys',
    'PasswordAuthentication no',
    'Subsystem sftp sftp-server.exe'
)
Set-AuthorizedKey (Read-Text "$cd\authorized_keys")
Invoke-Program netsh.exe 'advfirewall firewall add rule name=sshd dir=in action=allow protocol=TCP localport=22'
Start-Service sshd
