"""Values that follow a secret's label and are no secret: settings, versions, keys of a map, folders, captions."""

from beacon_core.builtin.redactor.randomness import is_plain, words_of
from beacon_core.builtin.redactor.values import Value, is_words
from beacon_core.builtin.redactor.vocabulary import PASSWORD, TRANSLATED_PASSWORD, TRANSLATED_TOKEN
from beacon_core.toolkit.text import lazy

_CHOSEN = lazy(rf"(?i){PASSWORD}|\bpass$|secret|(?:priv\w*|signing|encryption|master|admin|hmac|jwt|shared)[_. -]?key")
_SWITCHES = frozenset(("force", "use", "prefer", "enable", "disable", "skip", "require", "allow", "ask", "show"))
_LONGEST_SETTING = 7
_DEPENDENCY = lazy(
    r"(?:[~^]|[<>~]=? ?)\d{1,4}(?:\.[\dx*]{1,4}){1,2}(?:-[a-z][\w.]*)?(?:[ ,|]+[<>~^=\d][\d.x]*)*"
    r"|v?\d{1,3}\.\d{1,3}\.(?:\d{1,3}|[x*])(?:-(?:alpha|beta|rc|next|canary|dev)[\d.]*)?"
    r"|latest|stable|nightly|canary|(?:workspace|catalog):[\d.*^~]*|(?:file|link):\.[\w./-]*"
)
_COLOUR = lazy(r"#[0-9a-fA-F]{6}")
_KEY_IN_A_STORE = lazy(r"(?i)storage[_.-]?key$")
_NAMESPACE = lazy(r"(?:[A-Za-z]+[.:/])*(?:[Xx]-)?")
_WORKING_DIRECTORY = lazy(r"(?i)(?:--?|\w+\.|test|mock)?pwd")
_FOLDER = lazy(r"(?:~|\.{1,2}|[A-Za-z]:|\w+:|\\\\[\w.$]+)?[\\/]\S*[\\/]|[a-z]+(?:Dir|Path)$")
_TRANSLATED_LABEL = lazy(f"(?i){TRANSLATED_PASSWORD}|{TRANSLATED_TOKEN}")
_DIGIT = lazy("[0-9]")


def is_lookalike(name: str, value: Value) -> bool:
    """`name` is the whole name that the label ends."""
    return any(test(name, value) for test in _TESTS)


def is_chosen(name: str) -> bool:
    """Whether people choose such a secret, so that a word may be one. A service issues a token or an API key."""
    return bool(_CHOSEN.search(name))


def _is_setting(name: str, value: Value) -> bool:
    """`RELEASE_FORCE_TOKEN=gitea` and `OPENAI_API_KEY=ollama` choose something, and unlock nothing."""
    sample = value.sample
    if is_chosen(name) or not is_plain(sample):
        return False
    is_short_word = len(sample) <= _LONGEST_SETTING and len(words_of(sample)) == 1
    return is_short_word or not _SWITCHES.isdisjoint(words_of(name))


def _is_dependency(name: str, value: Value) -> bool:
    """Packages have names such as `jsonwebtoken` and `generate-password`."""
    return bool(_DEPENDENCY.fullmatch(value.sample))


def _is_colour(name: str, value: Value) -> bool:
    return not is_chosen(name) and bool(_COLOUR.fullmatch(value.sample))


def _is_own_name(name: str, value: Value) -> bool:
    """A constant for a field or a header: `refreshToken = "refresh_token"`, `AUTH_TOKEN = "X-Auth-Token"`."""
    if not value.closing:
        return False
    namespace = _NAMESPACE.match(value.sample)
    last = value.sample[namespace.end() if namespace else 0 :]
    words = words_of(last)
    return is_words(last) and len(words) > 1 and words_of(name)[-len(words) :] == words


def _is_key_in_a_store(name: str, value: Value) -> bool:
    """Azure's storage keys are random. The others name an entry in localStorage or UserDefaults."""
    return bool(_KEY_IN_A_STORE.search(name)) and is_words(value.sample.replace(".", "-").replace(":", "-"))


def _is_working_directory(name: str, value: Value) -> bool:
    return bool(_WORKING_DIRECTORY.fullmatch(name) and _FOLDER.match(value.sample))


def _is_translation(name: str, value: Value) -> bool:
    """A caption in a message catalogue: `"password": "Mot de passe"`."""
    sample = value.sample
    if not value.closing or _DIGIT.search(sample) or not (found := _TRANSLATED_LABEL.search(sample)):
        return False
    return found[0] == sample or " " in sample or not sample.isascii()


_TESTS = (
    _is_setting,
    _is_dependency,
    _is_colour,
    _is_own_name,
    _is_key_in_a_store,
    _is_working_directory,
    _is_translation,
)
