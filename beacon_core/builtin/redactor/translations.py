"""Values after a label in another language, or after an English label in Chinese, Japanese or Korean text."""

from attrs import evolve

from beacon_core.builtin.redactor.labels import is_secret, looks_like_a_password
from beacon_core.builtin.redactor.lookalikes import is_chosen
from beacon_core.builtin.redactor.randomness import is_plain, words_of
from beacon_core.builtin.redactor.rule import QUOTE, Rule, Span
from beacon_core.builtin.redactor.values import Value, is_code, is_opaque, is_words, read_value
from beacon_core.builtin.redactor.vocabulary import STRONG, TRANSLATED_PASSWORD, TRANSLATED_TOKEN
from beacon_core.toolkit.text import lazy

_TRANSLATED = f"(?:{TRANSLATED_PASSWORD}|{TRANSLATED_TOKEN})"
_CLOSER = rf"(?:{QUOTE}|\*\*|[」】])?"
_SPACE = "[ \t\u00a0\u3000]*"
_WIDE_JOINT = "[：＝]|(?:[改设設]置?[为為成]|[是为為は은는])[:：]?"
_VERB = "(?:est?|ist|lautet|is|é|è|là|—) "
_OF_WHAT = r"(?: [^\s:=,.]+){1,3} ?: "

_LABEL = lazy(f"(?i)(?P<password>{TRANSLATED_PASSWORD})|{TRANSLATED_TOKEN}|(?P<english>{STRONG})")
_ASSIGNS = lazy(f"[:=]|{_WIDE_JOINT}")
_DIRECT = lazy(rf"{_CLOSER}{_SPACE}(?:{_WIDE_JOINT}|[:=]|{_VERB})?(?:\*\* )?{_SPACE}")
_STANDARD = lazy(r"(?i)(?:sha|aes|rsa|md|argon|pbkdf|oauth|utf|base|[hre]s|ed|sm)-?\d{1,5}(?:\.\d|id|-\w+)?$")
_ENDS_COMPOUNDS = lazy("passwort|kennwort|wachtwoord|l[öo]senord|passord")
_LATIN = lazy("[A-Za-z]{2}")
# These scripts put no space between a value and the rest of the sentence.
_UNSPACED = lazy("[\u0e00-\u0e7f\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]")
_BRACKETED = lazy("[「『«„【] ?([^\n」』»“】]{1,200}?) ?[」』»“】]")
_MORE_WORDS = lazy(r" ?\w")


def _read(text: str, start: int, end: int) -> list[Span]:
    label = _LABEL.match(text, start, end)
    if not label or (not label["english"] and _is_inside_a_word(text, start)):
        return []
    name = label["english"] or ("password" if label["password"] else "token")
    value = _read_value(text, end)
    sample, following = value.sample, text[value.end : value.end + 8]
    if _UNSPACED.search(sample) or _STANDARD.match(sample) or not is_secret(name, value):
        return []
    if not value.closing and is_code(sample, following):
        return []
    sure = is_opaque(sample) or looks_like_a_password(sample)
    if not sure and _DIRECT.fullmatch(joint := text[label.end() : end]):
        sure = _is_passphrase(sample) or (is_chosen(name) and _is_simple_password(value, joint, following))
    return [value.extent(text)] if sure else []


def _is_passphrase(sample: str) -> bool:
    return is_words(sample.replace(".", "-")) and len(words_of(sample)) > 2 and not is_plain(sample)


def _is_simple_password(value: Value, joint: str, following: str) -> bool:
    """Whether a word or a short number is a password. It is likelier to be prose if the sentence goes on."""
    sample = value.sample
    is_last = bool(value.closing) or not _MORE_WORDS.match(following)
    if any(map(str.isdigit, sample)):
        return len(sample) >= (4 if is_last else 6)
    return sample.isascii() and (is_last or not is_words(sample)) and bool(value.closing or _ASSIGNS.search(joint))


def _is_inside_a_word(text: str, start: int) -> bool:
    """Whether the label is the end of a longer word, as `senha` is of `desenha`."""
    if not start or not text[start].islower() or text.endswith(("\\n", "\\t"), 0, start):
        return False
    return bool(_LATIN.match(text, start - 1)) and not _ENDS_COMPOUNDS.match(text, start)


def _read_value(text: str, position: int) -> Value:
    if found := _BRACKETED.match(text, position):
        return Value(*found.span(1), found[1], found[0][-1])
    value = read_value(text, position)
    if not value.closing and (rest := _UNSPACED.search(value.sample)):
        sample = value.sample[: rest.start()].rstrip(",;(")
        return evolve(value, end=value.start + len(sample), sample=sample)
    return value


RULES = (
    Rule(
        pattern=rf"(?i)(?:{_TRANSLATED}{_CLOSER}{_SPACE}(?:{_WIDE_JOINT}|[:=]|{_VERB}|{_OF_WHAT}| )"
        rf"|{STRONG}{_CLOSER}{_SPACE}(?:{_WIDE_JOINT}))(?:\*\* )?{_SPACE}",
        gate=rf"(?i){_TRANSLATED}|(?:key|token|secret|password|passwd|pass|pwd)[ *`]*：",
        read=_read,
        labelled=True,
        beyond_ascii=True,
    ),
)
