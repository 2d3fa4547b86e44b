"""The harness on Windows. None of it has run on Windows: docs/windows.md says what was checked.

The host imports these modules for their declarations, so none calls Windows while it loads.
"""
