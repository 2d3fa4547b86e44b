# The Windows counterpart of common.sh.
$ErrorActionPreference = 'Stop'

function Invoke-Diskpart([string[]] $steps) {
    $script = Join-Path $env:TEMP 'course-diskpart.txt'
    Set-Content $script $steps
    $said = diskpart.exe /s $script
    if ($LASTEXITCODE) { throw "diskpart failed: $said" }
}

function Get-LabOwner {
    if (Test-Path "$folder\.owner") { Get-Content "$folder\.owner" }
}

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
    Set-Content answers.txt, notes.txt ''
    Initialize-Lab
    Set-Content .owner $owner
}

function Get-LabWork {
    Set-Location $folder
    Get-Content answers.txt | ForEach-Object { "answer $_" }
    Get-Content notes.txt | ForEach-Object { "note $_" }
    Get-LabState
}
