"""Taking the name of a person's account and home folder out of text."""

import re

from beacon_core.text.regex import lazy

_HOME = lazy(
    r"(?:\b[A-Za-z]:|/mnt/[a-z]|/[a-z])[\\/]+[Uu]sers[\\/]+(?:[\w.'-]+(?: [\w.'-]+){1,2}(?=[\\/])|[\w.@$-]+)"
    r"|(?:(?<![\w.~])|(?<=\\[nt])|(?<=\b[ab])|(?<=-[A-Za-z]))(?:/var|/usr|/export)?\\?/(?:home|Users)\\?/[\w.@$-]+"
)
# Harnesses name folders after a path, with dashes for its slashes.
_HOME_SLUG = lazy(r"((?<![A-Za-z0-9])-(?:home|Users)-)[A-Za-z0-9]+")


def anonymous(text: str, root: str = "", home: str = "") -> str:
    """Make paths under `root` relative, and write `home` and any usual home folder as `~`."""
    if len(root) > 1 and root in text and not _HOME.fullmatch(root):
        text = re.sub(rf"(?<![\w.]){re.escape(root)}(?:[/\\](?=[\w.])|(?![\w.-]*\w)())", _relative, text)
    if len(home) > 1 and home in text:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
    return _HOME_SLUG.sub(r"\1user", _HOME.sub("~", text))


def _relative(found: re.Match[str]) -> str:
    return "" if found[1] is None else "."


def without_account(text: str, folder: str) -> str:
    """Hide the account that owns `folder` where it stands in a path that `anonymous` does not know."""
    home = _HOME.search(folder)
    if not home or (account := re.split(r"[/\\]", home[0])[-1]) not in text:
        return text
    return re.sub(rf"((?:home|Users)(?:[/\\]+|%2[Ff]|%5[Cc])|-of-|~){re.escape(account)}(?![\w.])", r"\1user", text)
