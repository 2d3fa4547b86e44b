# Answers questions to WMI until its input ends. Valid in PowerShell 2.0.
# A question is one line, with tabs between: NAMESPACE QUERY [METHOD [NAME=VALUE ...]]
# The answer is NAME=VALUE for each property of the first instance, or for each result of its
# method, and is empty if there is no such namespace, class or instance. A line with a dot ends it,
# and after the dot stands the error, if there was one.
$ErrorActionPreference = 'Stop'
$invalidNamespace = -2147217394
$invalidClass = -2147217392

# Write-Output would fold a long line at the console's width.
function Write-Line([string]$Text) {
    [Console]::Out.WriteLine(($Text -replace '[\r\n]', ' '))
}

function Write-Answer([string[]]$Words) {
    try {
        $found = Get-WmiObject -Namespace $Words[0] -Query $Words[1] | Select-Object -First 1
    } catch {
        if (($invalidNamespace, $invalidClass) -contains [int]$_.Exception.ErrorCode) { return }
        throw
    }
    if (-not $found) { return }

    if ($Words.Count -gt 2) {
        $parameters = $found.psbase.GetMethodParameters($Words[2])
        for ($index = 3; $index -lt $Words.Count; $index++) {
            $name, $value = $Words[$index] -split '=', 2
            $parameters.$name = [string]$value
        }
        $found = $found.psbase.InvokeMethod($Words[2], $parameters, $null)
    }
    foreach ($property in $found.psbase.Properties) {
        Write-Line ($property.Name + '=' + ($property.Value -join ','))
    }
}

while ($question = [Console]::In.ReadLine()) {
    try {
        Write-Answer $question.Split("`t")
        Write-Line '.'
    } catch {
        Write-Line ".$($_.Exception.GetType().Name): $($_.Exception.Message)"
    }
}
