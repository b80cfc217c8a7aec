"""Taking the name of a person's account and home folder out of text."""

import re
from functools import lru_cache

from beacon_core.text.regex import lazy

# Not after anything that ends a folder's name, as in `app/(tabs)/home`, `@/home` or `**/home`.
_PATH_START = r"(?:(?<![\w.~)\]}@])(?<!\*\*)|(?<=\\[nt]))"
_HOME = lazy(
    rf"(?:\b[A-Za-z]:|{_PATH_START}(?:/mnt)?/[a-z])[\\/]+(?:Users|users(?=\\))[\\/]+"
    r"(?:[\w.'-]+(?: [\w.'-]+){1,2}(?=[\\/])|[\w.@$-]+)"
    rf"|(?:{_PATH_START}|(?<=(?<![\w/.-])[ab])|(?<=(?<![\w/])-[A-Za-z]))"
    r"(?:/var|/usr|/export)?\\?/(?:home|Users)\\?/[^\W\d][\w.@$-]*"
)
# Harnesses name folders after a path, with dashes for its slashes. `--home-dir` is a flag.
_HOME_SLUG = lazy(r"((?:(?<![\w-])|(?<=\b[A-Za-z]-)|(?<=/-))-(?:home|Users)-)[A-Za-z0-9]+")

_SLASH = lazy(r"[/\\]+")
_PUNCTUATION = lazy("[-_. ]")

_STAND_IN = "user"
# Accounts that images and services come with name nobody, and a lesson about permissions needs them.
_ROLES = frozenset(
    """root admin administrator user guest nobody public shared default app node git pi docker postgres www-data
    ubuntu debian centos fedora ec2-user azureuser vagrant vscode codespace gitpod jovyan runner runneradmin jenkins
    circleci travis""".split()  # noqa: SIM905
)
# Names that are also words of a programmer's prose. Any name of up to three letters may be one too.
_WORDS = frozenset(
    """agent base bash bill black blue brown build cache chase claude client code coder codex core dash data demo
    deploy developer grant gray green grey home hope host lane linux local long main mark master miles mint
    owner page python read rich ruby rust sandbox server service shell swift system temp test tester white will
    work worker workspace young""".split()  # noqa: SIM905
)
_LONGEST_ABBREVIATION = 3
_REACH = 80
# Where any word is an account: a home folder, `ls -l`, `id`, `chown`, a variable, a flag, a database's refusal.
_BEFORE_AN_ACCOUNT = lazy(
    r"(?:(?<![)\]}@]/)(?:home|Users)(?:[/\\]+|%2[Ff]|%5[Cc]|-)|pytest-of-|hsperfdata_|(?<![\w~])~|/media/|/var/mail/"
    r"|[-dlcbps][-rwxsStT]{9}[.+@]? +\d+ +(?:\S+ +)?|(?:[ug]id|groups)=\d+\(|\),\d+\(|\bchown (?:-\w+ )*(?:[\w.-]+:)?"
    r"|(?i:\b(?:\w*user(?:name)?|logname|owner))\\*[\"']?(?:=|: ?)\\*[\"']?|\b(?:[Uu]ser|role) \\*[\"'`]"
    r"|\bowned by |(?:\bsudo -u|\bsu(?: -)?| -U| --user(?:name)?)[ =]|\bwhoami\n)\Z"
)
# A prompt or an ssh target, `ps`, and `lsof`'s descriptor.
_AFTER_AN_ACCOUNT = lazy(r"@(?!latest|next)[A-Za-z\[]| +\d+ +\d+(?:\.\d)? +\d| +(?:\d+[rwu]|cwd|txt) +(?:IPv|REG|DIR)")
_FORGE = lazy(r"(?:\b(?:github|githubusercontent|gitlab)\.com|\b(?:bitbucket|codeberg)\.org|\bghcr\.io)[/:]\Z")


def anonymous(text: str, root: str = "", home: str = "", *, relative: bool = True, prose: bool = True) -> str:
    """Make paths under `root` relative, and write `home` and any usual home folder as `~`.

    With `home` the text is for other people, so the accounts that own `home` and `root`, and the one that runs
    Beacon, become `user` as well. Without `prose`, that happens only where a program would print an account.
    """
    if relative and len(root) > 1 and root in text and not _HOME.fullmatch(root):
        text = re.sub(rf"(?<![\w.]){re.escape(root)}(?:[/\\](?=[\w.])|(?![\w.-]*\w)())", _relative, text)
    if len(home) > 1 and home in text:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
    text = _HOME.sub("~", text)
    for account in _accounts(root, home, _login()) if home else ():
        if _PUNCTUATION.split(account)[0] in text:
            if prose and text.strip() == account:  # As `whoami` prints it.
                return text.replace(account, _STAND_IN)
            text = _without_account(text, account, is_a_word=not prose or _is_a_word(account, root, home))
    return _HOME_SLUG.sub(rf"\1{_STAND_IN}", text)


def _relative(found: re.Match[str]) -> str:
    return "" if found[1] is None else "."


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container may run under an id that has no name.
        return ""


@lru_cache(256)
def _accounts(root: str, home: str, login: str) -> tuple[str, ...]:
    """Return the account names to hide, longest first, since `ana` is a part of `ana.silva`."""
    other_home = _HOME.search(root)
    names = {_last_part(home), _last_part(other_home[0]) if other_home else "", login}
    spellings = {each for name in names if name and name.lower() not in _ROLES for each in (name, name.lower())}
    return tuple(sorted(spellings, key=lambda name: (-len(name), name)))


def _last_part(path: str) -> str:
    return _SLASH.split(path.rstrip("/\\"))[-1]


def _is_a_word(account: str, root: str, home: str) -> bool:
    """Whether the name means something else as well. A service's account is often named after its project."""
    is_project = account.lower() == _last_part(_HOME.sub("", root.removeprefix(home))).lower()
    return is_project or len(account) <= _LONGEST_ABBREVIATION or account.lower() in _WORDS


def _without_account(text: str, account: str, *, is_a_word: bool) -> str:
    def replacement(found: re.Match[str]) -> str:
        start, end = found.span()
        if is_a_word:
            goes = _BEFORE_AN_ACCOUNT.search(text, max(start - _REACH, 0), start) or _AFTER_AN_ACCOUNT.match(text, end)
            return _STAND_IN if goes else found[0]
        # The owner in a repository's address is public, and an import path does not work without it.
        return found[0] if _FORGE.search(text, max(start - _REACH, 0), start) else _STAND_IN

    return _occurrences(account).sub(replacement, text)


@lru_cache(256)
def _occurrences(account: str) -> re.Pattern[str]:
    """Return a pattern for the account as a whole word, however a slug spells its dots and spaces."""
    name = _PUNCTUATION.pattern.join(map(re.escape, _PUNCTUATION.split(account)))
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{{2}})){name}(?![A-Za-z0-9])")
