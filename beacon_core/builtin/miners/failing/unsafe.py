"""What a draft never advises, however well it worked: skipping a check, or destroying something."""

from beacon_core.builtin.miners.calls import Call
from beacon_core.text.regex import lazy

_BYPASS = lazy(
    r"(?i)--(?:amend|no-(?:verify|gpg-sign|check|lint|test|strict|sandbox|hooks?|audit)|force|hard|skip|ignore|insecure|admin"
    r"|dry-run|exclude|deselect|filter|no-run|collect-only|exit-zero|passWithNoTests|testPathIgnore|update-?snap"
    r"|snapshot-update|break-system|allow-(?:empty|dirty|unrelated|root)|dangerous|unsafe|disable|trusted-host|yolo)"
    r"|-[fkn]$|(?-i:-D$|-D(?:skip|test|[\w.]+\.(?:skip|ignore)))|-u$|.*(?:hookspath|gpgsign=|sslverify)"
    r"|(?:HUSKY\w*|LEFTHOOK|SKIP\w*|\w*_SKIP\w*|UPDATE_\w+|\w*NO_VERIFY|\w*REJECT_UNAUTHORIZED|\w*INSECURE\w*"
    r"|\w*ALLOW_\w+|\w*BYPASS\w*|\w*DISABLE_\w+)="
)
_STRICTNESS = lazy(
    r"--(?:check|strict|frozen|locked|max-warnings|error-on|fail-)|-Werror|-fsanitize|-race$|-?D?warnings$"
)
_DESTROYERS = frozenset(
    "rm rmdir unlink del rd shred truncate dd mv kill pkill killall taskkill chown dropdb".split()  # noqa: SIM905
)
_DESTRUCTIVE = lazy(
    r"(?i)\b(?:reset|clean|prune|drop|delete|destroy|purge|remove|uninstall|down|restore|checkout|stash|stop|kill|rm)\b"
    r"|\b777\b"
)


def is_bypass(word: str) -> bool:
    """Of a flag or a `NAME=value`."""
    return bool(_BYPASS.match(word))


def bypasses(failed: Call, retry: Call, *, refused: bool = False) -> bool:
    """Whether the retry passed by skipping, narrowing or forcing what had stopped the first try.

    `refused` says that the program did not understand the first call, so leaving a flag out relaxes nothing.
    """
    new = {*retry.words, *retry.variables} - {*failed.words, *failed.variables}
    if any(_STRICTNESS.match(word) for word in failed.words if word not in retry.words) and not refused:
        return True
    return any(map(is_bypass, new)) or ("sudo" in retry.wrappers and "sudo" not in failed.wrappers)


def is_destructive(call: Call) -> bool:
    if call.job == "dotnet restore":  # It fetches packages, where `git restore` discards work.
        return False
    return call.program in _DESTROYERS or bool(_DESTRUCTIVE.search(" ".join(call.words[:4])))
