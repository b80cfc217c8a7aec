"""Telling from its output alone that a call failed.

This decides what the full-text table holds, so a change to it needs an index migration that rebuilds that table.
"""

from beacon_core.text.regex import linear

# Lines that a passing run does not print, in lower case.
ERROR_LINE = (
    r"^\W*(?:traceback \(most recent|(?:\w+\.)*[a-z]+(?:error|exception): |fatal(?: error)?: |panic: "
    r"|error(?:\[\w+\])?: )"
    r"|^(?:--- fail|fail\b|failed\b|e {3}|npm (?:err!|error)|make(?:\[\d+\])?: \*\*\*|mise error|exit status [1-9])"
    r"|^[\w/.():-]+(?: line \d+:| \d+:)?(?: [\w./-]+:)? (?:error: |command not found|not found$|permission denied)"
    r"|(?:^|[ =(])[1-9]\d* (?:failed|failing|errors? (?:found|generated))|found [1-9]\d* errors?|\berror ts\d"
    r"|^\S+:\d+(?::\d+)?: (?:fatal )?error|error task failed|err_pnpm_|elifecycle|build failed|segmentation fault"
    r"|^\S*python[\d.]*: no module named|^\S+\.go:\d+:\d+: "
)


def shows_error(output: str) -> bool:
    """Return whether `output` has a line that a passing run does not print."""
    return bool(output and linear(ERROR_LINE).search(output.encode(errors="replace").lower()))
