"""What a rule is, and the pattern fragments that several kinds of rule share."""

from collections.abc import Callable, Sequence

from attrs import frozen

Span = tuple[int, int]
Reader = Callable[[str, int, int], Sequence[Span]]

MARKER = "[REDACTED]"
WORD_START = r"(?:\b|\\[nrt]|\\u00[0-9a-f]{2}|%[23][0-9A-D])"
"""A word also starts after an escaped or percent-encoded separator."""
QUOTE = r"""(?:\\*["'`]|\\+u002[27]|&quot;)"""
"""At any depth of JSON escaping."""


@frozen(kw_only=True, eq=False)
class Rule:
    pattern: str
    """RE2 syntax, matched against the text with `?` for each character outside ASCII."""
    read: Reader
    """Given the text and a match's offsets, what to hide.

    Scanning stays linear because a reader looks only a bounded way past the match and the spans it
    returns, and matches that end inside those spans are not read.
    """
    gate: str = ""
    """A looser stand-in for `pattern` in the first pass, where counted repeats would multiply DFA states."""
    labelled: bool = False
    """Other copies of what it finds are hidden too."""
    beyond_ascii: bool = False
    """`pattern` names other characters, so it is matched against the text itself, which is slower."""
