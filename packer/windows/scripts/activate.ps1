# An evaluation copy that was never activated shuts down every hour, and a clone has no route
# out, so this is the only chance.
function Get-Licence {
    $windows = "ApplicationID = '55c92734-d682-4d71-983e-d6ec3f16059f'"
    Get-WmiObject SoftwareLicensingProduct -Filter "$windows AND PartialProductKey IS NOT NULL" |
        Select-Object -First 1
}

# 1 is licensed. Microsoft's servers may refuse a request, and grant the same one later.
$refusal = 'no error'
for ($attempt = 1; $attempt -le 10 -and (Get-Licence).LicenseStatus -ne 1; $attempt++) {
    if ($attempt -gt 1) { Start-Sleep -Seconds 30 }
    Write-Stage "activating, attempt $attempt of 10"
    try {
        (Get-Licence).Activate() | Out-Null
        (Get-WmiObject SoftwareLicensingService).RefreshLicenseStatus() | Out-Null
    } catch {
        $refusal = $_.Exception.GetBaseException()
        $refusal = '0x{0:X8} {1}' -f [int]$refusal.ErrorCode, $refusal.Message
    }
}

# Any other copy still works for its minutes of grace.
$licence = Get-Licence
$days = [math]::Floor($licence.GracePeriodRemaining / 1440)
if ($licence.LicenseStatus -ne 1 -and ($days -lt 1 -or $licence.Description -match 'TIMEBASED_EVAL')) {
    $reason = '0x{0:X8}' -f $licence.LicenseStatusReason
    throw "Windows is not activated (reason $reason; the last attempt gave $refusal). " +
        'Give the host a route out, or set CRYPTBENCH_WINDOWS_KEY.'
}
Write-Host "Licence status $($licence.LicenseStatus), with $days days left (0 if it never ends)."
