"""A request that a person pastes into session after session, changing only a name or a number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from beacon_core.builtin.miners.said import language
from beacon_core.builtin.miners.said.remarks import Remark
from beacon_core.builtin.miners.wording import quote
from beacon_core.model.pattern import Occurrence, Pattern

_LEAST = 3


def patterns(remarks: Sequence[Remark]) -> Iterator[Pattern]:
    """These have no draft: whether the wording is a standing wish or one batch of work is for a reader to judge."""
    by_template: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        if remark.note.key and not remark.note.passing:
            by_template[remark.note.key].append(remark)
    for key, found in by_template.items():
        if len({each.origin for each in found}) >= _LEAST:
            yield _pattern(key, found)


def _pattern(key: str, found: Sequence[Remark]) -> Pattern:
    prompts: dict[tuple[str, tuple[int, ...]], list[Remark]] = defaultdict(list)
    for each in reversed(found):
        prompts[each.trace.id, each.note.events].insert(0, each)
    texts = {place: " ".join(each.text for each in sentences) for place, sentences in prompts.items()}
    occurrences = tuple(Occurrence(trace_id=name, events=events, text=texts[name, events]) for name, events in texts)
    steers = any(language.reproaches(each.text) for each in found)
    return Pattern(
        kind="said",
        key=f"template {key}",
        label=f"pasted again and again: {quote(occurrences[0].text, 170)}",
        occurrences=occurrences,
        confidence=0.5 if steers else 0.35,
    )
