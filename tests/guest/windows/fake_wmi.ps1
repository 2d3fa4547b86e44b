# Runs the script that is the first argument, with a stand-in for WMI. Needs PowerShell 7.
class Instance {
    [object[]] $Properties = @(@{ Name = 'Caption'; Value = 'x' * 300 })

    [object] GetMethodParameters([string] $method) { return @{} }

    [object] InvokeMethod([string] $method, [object] $parameters, [object] $options) {
        $answer = [Instance]::new()
        $answer.Properties = @(
            @{ Name = 'ReturnValue'; Value = [uint32]2150694958 * [int]($method -eq 'Encrypt') },
            @{ Name = 'Given'; Value = $parameters.OwnerAuth },
            @{ Name = 'List'; Value = 'a', 'b' })
        return $answer
    }
}

class ManagementException : Exception {
    [int] $ErrorCode
    ManagementException([int] $code) : base("WMI said $code") { $this.ErrorCode = $code }
}

function Get-WmiObject($Namespace, $Query) {
    switch ($Namespace) {
        'absent' { throw [ManagementException]::new(0x8004100E) }
        'denied' { throw [ManagementException]::new(0x80041003) }
        'fatal' { [Console]::Error.WriteLine('its last words'); [Environment]::Exit(3) }
        'present' { if ($Query -eq "SELECT * FROM A WHERE B='S:'") { [Instance]::new() } }
    }
}

& $args[0]
