"""Which programs, with which arguments, only read."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from beacon_core.text.regex import lazy

Arguments: TypeAlias = Sequence[str]

_ALWAYS = frozenset(
    """[ [[ ag basename bat cat cmp column comm command cut date df diff dirname du echo egrep env false fgrep file
    free grep head hexdump id jq less ls lsof md5sum nl nproc od pgrep printenv printf ps pwd read readlink realpath
    rg seq sha256sum shasum sleep stat strings tail test tr tree true type uname uniq wait wc whereis which whoami
    xargs xxd : cd pushd popd set exit break continue return
    dir gci gc gi gcm gl sls sl select where findstr measure foreach ft fl % ?""".split()  # noqa: SIM905
)
# PowerShell names a cmdlet by an approved verb, which says whether it changes anything.
_CMDLET = lazy(
    r"(?i:(?:get|select|where|foreach|sort|group|measure|compare|test|resolve|split|join|write|convertto|convertfrom)"
    r"-[a-z]+|format-(?:table|list|wide|hex)|out-(?:string|null|host)|(?:set|push|pop)-location|start-sleep)"
)
_GIT_ALWAYS = frozenset(
    """status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file show-ref merge-base
    describe shortlog for-each-ref check-ignore diff-tree name-rev""".split()  # noqa: SIM905
)
_GIT_LISTING = lazy(r"-[alrv]+|--(?:list|all|remotes|show-current|contains|(?:no-)?merged|points-at|sort=.*)")
_IN_PLACE = lazy(r"-[a-zA-Z]*i|--in-?place")
_FIND_RUNS = frozenset(("-exec", "-execdir", "-ok", "-okdir"))


def looks(program: str, arguments: Arguments) -> bool:
    if program in _ALWAYS or (arguments and arguments[-1] in ("--help", "--version")):
        return True
    if rule := _RULES.get(program):
        return rule(arguments)
    return "-" in program and bool(_CMDLET.fullmatch(program))


def git_subcommand(arguments: Arguments) -> Arguments:
    """The arguments from the subcommand on, past the likes of `-C folder`."""
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        position += 2 if arguments[position] in ("-C", "-c", "--git-dir", "--work-tree") else 1
    return arguments[position:]


def _git(arguments: Arguments) -> bool:
    name, *rest = git_subcommand(arguments) or ["status"]
    if name in ("branch", "tag"):
        return not rest or bool(_GIT_LISTING.fullmatch(rest[0]) and not {"-d", "-D", "--delete"} & set(rest))
    if name == "config":
        return _git_config(rest)
    if name in ("remote", "reflog") and (not rest or rest[0].startswith("-")):
        return True
    return name in _GIT_ALWAYS or rest[:1] in (["list"], ["show"], ["get-url"], ["status"])


def _git_config(arguments: Arguments) -> bool:
    if any(each.startswith(("--get", "--list")) or each in ("-l", "get", "list") for each in arguments):
        return True
    names = [each for each in arguments if not each.startswith("-")]
    return len(names) == 1 and not any(each.startswith(("--unset", "--remove")) for each in arguments)


def _find(arguments: Arguments) -> bool:
    for position, word in enumerate(arguments):
        if word in ("-delete", "-fls") or word.startswith("-fprint"):
            return False
        if word in _FIND_RUNS and not _runs_a_looker(arguments[position + 1 :]):
            return False
    return True


def _fd(arguments: Arguments) -> bool:
    runs = (at for at, word in enumerate(arguments) if word in ("-x", "-X", "--exec", "--exec-batch"))
    return all(_runs_a_looker(arguments[position + 1 :]) for position in runs)


def _runs_a_looker(words: Arguments) -> bool:
    return bool(words) and words[0] not in ("find", "fd") and looks(words[0], words[1:])


def _not_in_place(arguments: Arguments) -> bool:
    return not any(map(_IN_PLACE.match, arguments))


_RULES: dict[str, Callable[[Arguments], bool]] = {
    "git": _git,
    "find": _find,
    "fd": _fd,
    "sed": _not_in_place,
    "yq": _not_in_place,
    "awk": lambda arguments: not any(each == "inplace" or "system(" in each for each in arguments),
    "sort": lambda arguments: not any(each.startswith(("-o", "--output")) for each in arguments),
    "tee": lambda arguments: all(each.startswith(("-", "/dev/")) for each in arguments),
}
