"""Removing the characters that a model reads and a person cannot see."""

import re
from functools import cache

# Unicode 16's Default_Ignorable_Code_Point property, and the annotation and hieroglyph controls, which it leaves out.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_EMOJI = (
    "[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2190-\u21ff\u2300-\u23ff\u24c2\u25a0-\u27bf\u2934\u2935\u2b00-\u2bff"
    "\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_RIGHT_TO_LEFT = "[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_INDIC = "[\u0900-\u0dff]"
_UNSPACED = "[\u0e00-\u109f\u1780-\u17b3\u17b6-\u17ff]"  # Thai, Lao, Tibetan, Myanmar and Khmer
_MONGOLIAN = "[\u1820-\u18aa]"
_HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_REGIONS = "|".join("".join(chr(0xE0000 + ord(letter)) for letter in name) for name in ("gbeng", "gbsct", "gbwls"))

# Each must touch a visible character that it affects, so no run of them can spell a message.
_NEEDED = (
    f"(?<={_EMOJI})\ufe0f?\u200d(?={_EMOJI})",  # two emoji drawn as one
    f"(?<={_EMOJI})[\ufe0e\ufe0f]",  # drawn as text, or in colour
    "(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
    f"(?<=\U0001f3f4)(?:{_REGIONS})\U000e007f",  # the only three flags that are spelt in tag characters
    f"(?<={_RIGHT_TO_LEFT})[\u200c-\u200f\u061c]|[\u200c-\u200f\u061c](?={_RIGHT_TO_LEFT})",  # joining and direction
    f"(?<={_INDIC})[\u200c\u200d]",  # the form of a conjunct
    f"(?<={_UNSPACED})[\u200b-\u200d](?={_UNSPACED})",  # the end of a word
    f"(?<={_MONGOLIAN})[\u180b-\u180f\u200c\u200d]",  # the form of a letter
    f"(?<={_HAN})[\ufe00-\ufe02\U000e0100-\U000e011f]",  # the form of a character, as in names
)


def visible(text: str) -> str:
    """Remove tag characters and zero-width text, but keep the joiners and selectors that scripts and emoji need."""
    if text.isascii() or not _any_invisible().search(text):
        return text
    return _needed_or_not().sub(r"\1", text)


@cache
def _any_invisible() -> re.Pattern[str]:
    return re.compile(f"[{_INVISIBLE}]")


@cache
def _needed_or_not() -> re.Pattern[str]:
    return re.compile(f"({'|'.join(_NEEDED)})|[{_INVISIBLE}]")
