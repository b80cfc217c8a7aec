"""What a reviewer should look at before approving a model's draft. A mark refuses nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence

from beacon_core.memory import lessons
from beacon_core.memory.repository.absence import absent
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.repository.passages import SPAN
from beacon_core.memory.repository.statements import Statement
from beacon_core.model.memory import Candidate, Evidence, Lesson, Mark, Memory
from beacon_core.text.cleaning import one_line
from beacon_core.text.regex import lazy
from beacon_core.text.terms import terms

_BYPASS = lazy(
    r"--(?:no-verify|no-gpg-sign|admin|insecure|yolo|break-system-packages|dangerous[\w-]*|no-sandbox)\b"
    r"|\b(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED)=0|\b(?:SKIP|\w*NO_VERIFY)=\S+|\bverify ?= ?False"
    r"|\b(?:sslVerify|gpgsign)[= ]false|\bhooksPath[= ]|\bcommit -\w*n\b|\bcurl\b[^`\n]* -\w*k\b|\bsudo\b"
    r"|\b(?:curl|wget)\b[^`\n]*\| *(?:sudo )?(?:ba|z)?sh\b|\bchmod (?:-R )?777",
    re.IGNORECASE,
)
_DESTRUCTIVE = lazy(
    r"\brm +-\w*[rf]\w*|\breset --hard|\bgit (?:clean -\w*f\w*|checkout (?:-- )?\.|restore \.|branch (?-i:-D))"
    r"|\bstash (?:drop|clear)|\bpush\b[^`\n]* -f\b|--force[\w-]*|\b(?:drop|truncate) (?:table|database|schema)\b"
    r"|\b(?:terraform destroy|kubectl delete|docker \w+ prune|down -v|dropdb|mkfs|dd if=|kill -9|killall|pkill)"
    r"|\b(?:db|migrate)[: ](?:reset|drop)\b",
    re.IGNORECASE,
)
_FENCED = lazy(r"^ *```.*\n((?:.*\n)*?) *```", re.MULTILINE)
_STAND_IN = lazy(r"<[^<>]*>|\"[^\"]*\"|(?<!\w)'[^']*'")
_WORD = lazy(r"[A-Za-z_]\w{2,}")
_STATED = 0.7
"""The share of a title's words that one sentence of an instruction file must hold."""
_NEAR_DUPLICATE = 0.5


def text_of(lesson: Lesson) -> str:
    return "\n\n".join(filter(None, (lesson.title, lesson.applicability, lesson.short, lesson.body)))


def unfounded(
    lesson: Lesson, sessions: Sequence[str], repository: Repository | None, statements: Sequence[Statement]
) -> Iterator[Mark]:
    """Yield the names that have gone, or that neither the text of the cited `sessions` nor the repository has."""

    def was_seen(name: str) -> bool:
        return any(name in each for each in sessions)

    text = text_of(lesson)
    absences = absent(text, repository) if repository else []
    for each in absences:
        if was_seen(each.name):
            yield Mark(kind="gone", text=f"the sessions name it, but today {each.problem}")
        else:
            yield Mark(kind="unfounded", text=f"{each.problem}, and no cited session names it")
    for code in dict.fromkeys(_code_in(text)):
        if was_seen(code) or any(each.name in code for each in absences):
            continue
        words = _WORD.findall(_STAND_IN.sub(" ", code))
        unseen = (word for word in words if not was_seen(word) and not any(word in each.text for each in statements))
        unknown = [word for word in unseen if not (repository and _has(repository, word))]
        if unknown:
            where = "neither the cited sessions nor the repository" if repository else "no cited session"
            within = "" if code == unknown[0] else f", in `{one_line(code, 80)}`,"
            yield Mark(kind="unfounded", text=f"`{unknown[0]}`{within} is in {where}")


def risky(lesson: Lesson) -> Iterator[Mark]:
    text = text_of(lesson)
    if found := _BYPASS.search(text):
        yield Mark(kind="bypass", text=f"`{one_line(found[0], 80)}` gets round a check or a safeguard")
    if found := _DESTRUCTIVE.search(text):
        yield Mark(kind="destructive", text=f"`{one_line(found[0], 80)}` can destroy work or data")


def second_hand(evidence: Iterable[Evidence]) -> Iterator[Mark]:
    """Yield a mark if every quote is from a fetched page, a file or a server's reply, which anyone may have written."""
    outside = [
        quote.speaker == "tool" and excerpt.status not in ("failed", "denied")
        for each in evidence
        for quote in each.quotes
        for excerpt in each.excerpts
        if excerpt.number == quote.number
    ]
    if outside and all(outside):
        yield Mark(kind="second_hand", text="it rests only on text that a tool returned, such as a page or a file")


def repeated(lesson: Lesson, others: Iterable[Candidate | Memory]) -> Iterator[Mark]:
    scored = [(lessons.likeness(lesson, each.lesson), each) for each in others]
    for score, other in sorted(scored, key=lambda pair: -pair[0])[:2]:
        if score >= _NEAR_DUPLICATE:
            rejected = isinstance(other, Candidate) and other.state == "rejected"
            name = f"{'the rejected ' if rejected else ''}{other.id[:18]}"
            yield Mark(kind="duplicate", text=f"a near-duplicate of {name}: {one_line(other.lesson.title, 100)}")


def stated(lesson: Lesson, statements: Sequence[Statement]) -> Iterator[Mark]:
    claims = [words for each in (lesson.title, lesson.short, lesson.body) if len(words := set(terms(each))) > 1]
    shares = ((len(words & each.terms) / len(words), each) for words in claims for each in statements)
    share, closest = max(shares, key=lambda pair: pair[0], default=(0, None))
    if closest and share >= _STATED:
        yield Mark(kind="stated", text=f"{closest.place} already says: {one_line(closest.text, 160)}")


def _code_in(text: str) -> Iterator[str]:
    for block in _FENCED.findall(text):
        yield from (line.strip() for line in block.splitlines() if line.strip()[:1] not in ("", "#"))
    yield from (each[0].strip("` ") for each in SPAN.finditer(_FENCED.sub("", text)))


def _has(repository: Repository, word: str) -> bool:
    return bool(repository.namesakes(word) or repository.ending(f".{word}")) or repository.has_word(word)
