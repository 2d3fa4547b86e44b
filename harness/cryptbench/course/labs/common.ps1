# The Windows counterpart of common.sh.
$ErrorActionPreference = 'Stop'

function Invoke-Diskpart([string[]] $steps) {
    $script = Join-Path $env:TEMP 'course-diskpart.txt'
    Set-Content $script $steps
    $said = diskpart.exe /s $script
    if ($LASTEXITCODE) { throw "diskpart failed: $said" }
}

function Get-LabOwners {
    Get-ChildItem C:\course\*\.owner -Force -ErrorAction SilentlyContinue |
        ForEach-Object { "$($_.Directory.Name) $(Get-Content $_.FullName)" }
}

function Test-Lab { 'intact' }

function Reset-Lab {
    if (Test-Path $folder) {
        Get-ChildItem $folder -Filter *.vhd | ForEach-Object {
            Invoke-Diskpart "select vdisk file=$($_.FullName)", 'detach vdisk noerr'
        }
        Get-ChildItem $folder -Force | Remove-Item -Recurse -Force
    }
    New-Item $folder -ItemType Directory -Force | Out-Null
    Set-Location $folder
    Set-Content answer.cmd '@>>"%~dp0answers.txt" echo %~1: %~2'
    Set-Content answers.txt ''
    [IO.File]::WriteAllBytes((Join-Path $folder notes.txt), [Convert]::FromBase64String($notes))
    Initialize-Lab
    Set-Content .owner $owner
}

function Get-LabWriting {
    Set-Location $folder
    Get-Content answers.txt | ForEach-Object { "answer $_" }
    $bytes = [IO.File]::ReadAllBytes((Join-Path $folder notes.txt))
    [Convert]::ToBase64String($bytes, 'InsertLineBreaks') -split '\s+' | ForEach-Object { "notes $_" }
}

function Get-LabWork {
    Get-LabWriting
    Get-LabState
}
