# Prints FILE:LINE: PROBLEM for what does not parse, and for what PowerShell 2.0 lacks.
# It runs in PowerShell 7. Usage: powershell_2.ps1 FILE...
using namespace System.Management.Automation.Language
$ErrorActionPreference = 'Stop'

# Not all of 2.0's cmdlets: add one after checking that it is that old.
$cmdlets = -split @'
Add-Content Add-Member Add-Type Copy-Item ForEach-Object Get-AuthenticodeSignature Get-ChildItem
Get-Command Get-Content Get-Date Get-Item Get-ItemProperty Get-Process Get-Service Get-WmiObject
Invoke-WmiMethod Join-Path Measure-Object Move-Item New-Item New-ItemProperty New-Object Out-File
Out-Null Out-String Remove-Item Remove-ItemProperty Restart-Computer Restart-Service Select-Object
Select-String Set-Content Set-ItemProperty Set-Location Set-Service Set-StrictMode Sort-Object
Split-Path Start-Process Start-Service Start-Sleep Stop-Process Stop-Service Test-Path Where-Object
Write-Error Write-Host Write-Output Write-Warning
'@
$newerParameters = @{
    'Get-ChildItem' = 'Attributes', 'Depth', 'Directory', 'File', 'Hidden'
    'Get-Content'   = 'AsByteStream', 'Raw', 'Tail'
    'Add-Content'   = 'AsByteStream', 'NoNewline'
    'Set-Content'   = 'AsByteStream', 'NoNewline'
    'Out-File'      = 'LiteralPath', 'NoNewline'
    'Select-Object' = 'SkipLast', 'Wait'
}
$newerOperators = -split @'
Iin Cin Inotin Cnotin Shl Shr QuestionQuestion QuestionQuestionEquals
'@
$newerSyntax = [TernaryExpressionAst], [PipelineChainAst], [TypeDefinitionAst],
    [UsingStatementAst], [UsingExpressionAst]

function Find-Problem($node) {
    if ($node.GetType() -in $newerSyntax) { "the syntax of '$($node.Extent.Text)'" }
    if ("$($node.Operator)" -in $newerOperators) { "the operator in '$($node.Extent.Text)'" }
    if ($node -is [VariableExpressionAst] -and
        $node.VariablePath.UserPath -in 'PSScriptRoot', 'PSCommandPath', 'PSItem') { "$node" }
    if ($node -is [TypeConstraintAst] -and $node.TypeName.Name -in 'ordered', 'pscustomobject') { "$node" }
    if ($node -is [MemberExpressionAst] -and $node.NullConditional) { 'the operator ?.' }
    if ($node -is [InvokeMemberExpressionAst] -and
        $node.Member.Value -in 'new', 'Where', 'ForEach', 'IsNullOrWhiteSpace') { "the method $($node.Member)" }
    if ($node -is [RedirectionAst] -and "$($node.FromStream)" -notin 'Output', 'Error') { "the redirection $node" }
    if ($node -isnot [CommandAst] -or -not ($name = $node.GetCommandName())) { return }

    if ($name -notin $cmdlets + $functions -and $name -notlike '*.exe') { "the command $name" }
    $node.CommandElements |
        Where-Object { $_ -is [CommandParameterAst] -and $_.ParameterName -in $newerParameters[$name] } |
        ForEach-Object { "$name $_" }
    if ($name -in 'Where-Object', 'ForEach-Object' -and
        -not ($node.CommandElements | Where-Object { $_ -is [ScriptBlockExpressionAst] })) {
        "$name without a script block"
    }
}

$nodes = foreach ($file in $args) {
    $errors = $null
    [Parser]::ParseFile($file, [ref]$null, [ref]$errors).FindAll({ $true }, $true)
    $errors | ForEach-Object { Write-Host "${file}:$($_.Extent.StartLineNumber): $($_.Message)" }
}
$functions = @($nodes | Where-Object { $_ -is [FunctionDefinitionAst] } | ForEach-Object Name)
foreach ($node in $nodes) {
    foreach ($problem in Find-Problem $node) {
        "$($node.Extent.File):$($node.Extent.StartLineNumber): not known in PowerShell 2.0: $problem"
    }
}
