"""Telling a habit from a leftover, and drafting each. A check that keeps failing needs no cure."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from beacon_core.builtin.miners import places, wording
from beacon_core.builtin.miners.checks import reports
from beacon_core.builtin.miners.checks.observing import NAME_IN_QUOTES, Note
from beacon_core.builtin.miners.checks.reports import Report, days, grouped, sessions
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.learning import symptoms
from beacon_core.model.memory import Lesson
from beacon_core.model.pattern import Observed, Occurrence, Pattern
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

# Any code in progress has these, in any project.
_UNFINISHED = lazy(r"(?i)unused|(?:not|never) (?:used|read)|dead.code")
_LEAST = 3
"""Sessions that make a habit."""


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    every = [Report(each.trace, each.origin, note) for each in history for note in each.observations]
    standing: dict[str, list[Report]] = defaultdict(list)
    for key, found in grouped(every := _named(every), lambda each: each.note.key).items():
        if sessions(found) < 2:
            break
        if found[0].note.sort == "rule" and (pattern := _broken_rule(key, found, every) or _passed_on(key, found)):
            yield pattern
        elif sessions(each for each in found if each.note.flaky) > 1 and days(found) > 1:
            yield _flaky(key, found)
        elif _is_standing(found):
            standing[f"{reports.job(found)}{' tests' * (found[0].note.sort == 'test')}"] += found
        elif found[0].note.sort == "compiler" and (pattern := _wrong_belief(key, found)):
            yield pattern
        else:
            yield _pattern(key, found, 0.45 if found[0].note.sort == "rule" else 0.38 if days(found) > 1 else 0.3)
    for name, found in standing.items():
        yield _old_failures(name, found)


def _named(every: Sequence[Report]) -> list[Report]:
    """A rule's name comes after its message in some layouts, so output that was cut may have only the message."""
    rules = {each.note.text: each.note for each in every if each.note.sort == "rule" and each.note.text}
    return [
        evolve(each, note=evolve(each.note, key=rule.key, name=rule.name, sort="rule"))
        if not each.note.name and (rule := rules.get(each.note.text))
        else each
        for each in every
    ]


def _flaky(key: str, found: Sequence[Report]) -> Pattern:
    job, reruns = code(reports.job(found)), sessions(each for each in found if each.note.flaky)
    lines = [
        f"Check: {job} keeps reporting {code(key, 120)} as failing.",
        "Do: rerun it alone before you treat it as a regression.",
        f"Evidence: failed in {count(sessions(found), 'session')}; in {reruns} it then passed with nothing changed.",
    ]
    names = (key, re.split(r"::| > | › ", key)[-1])
    title = wording.title(*(f"{code(each)} is flaky: rerun it alone" for each in names), f"A test of {job} is flaky")
    return _pattern(key, found, 0.75, wording.lesson("gotcha", title, f"when {job} fails", lines, [], False))


def _broken_rule(key: str, found: Sequence[Report], every: Sequence[Report]) -> Pattern | None:
    """Agents break it anew, in several places, and then have to mend it."""
    # Nobody bothers with a rule that the project's real check leaves out.
    is_enforced = sessions(_mended(found)) >= 0.4 * sessions(found) and _stops_the_check(found)
    if not is_enforced or sessions(_introduced(found)) < max(_LEAST, sessions(found) / 2):
        return None
    job, messages, fix = code(reports.job(found)), reports.messages(found), reports.usual_fix(found, every)
    lines = [
        f"Check: {job} keeps failing on {code(key)}: {listed([code(each, 170) for each in messages])}.",
        f"Do: write to this rule from the start, and run {job} before you finish.",
        fix and f"It was mended with lines such as {code(fix, 160)}.",
        _evidence(found),
    ]
    heed, gist = f"Heed the {code(key)} rule while writing", reports.gist(found)
    title = wording.title(*([f"{heed}: {gist}"] if gist else []), f"{heed}: {job} enforces it", heed)
    draft = wording.lesson("convention", title, _when(found, key), lines, [key.split()[0]], False)
    return _pattern(key, found, 0.6 if _UNFINISHED.search(f"{key} {messages[0]}") else 0.8, draft)


def _passed_on(key: str, found: Sequence[Report]) -> Pattern | None:
    """What one session leaves broken stops all that follow it, until one mends it."""
    inherited = sessions(each for each in found if each.note.file and not each.note.written and not each.note.mended)
    if inherited <= max(_LEAST, sessions(found) / 2) or sessions(_mended(found)) < 2:
        return None
    if _is_standing(found) or not _stops_the_check(found):
        return None
    job = code(reports.job(found))
    lines = [
        f"Check: {job} keeps failing on {code(key)}, in files that the session had not touched: "
        f"{code(reports.messages(found)[0], 170)}.",
        f"Do: run {job} before you finish, so that the next session does not start with your failures.",
        f"{_evidence(found)[:-1]}; {inherited} of those sessions found it already there.",
    ]
    title = wording.title(f"Leave {job} passing: sessions keep inheriting {code(key)} failures", f"Leave {job} passing")
    return _pattern(
        key, found, 0.6, wording.lesson("workflow", title, _when(found, key), lines, [key.split()[0]], False)
    )


def _introduced(found: Sequence[Report]) -> list[Report]:
    """In a file that the agent had edited, and not reported there before."""
    first: dict[object, Report] = {}
    for each in found:
        first.setdefault((each.file, each.note.text) if each.note.file else each.origin, each)
    return [each for each in first.values() if each.note.written or not each.note.file]


def _mended(found: Sequence[Report]) -> list[Report]:
    return [each for each in found if each.note.cleared and (each.note.mended or not each.note.file)]


def _stops_the_check(found: Sequence[Report]) -> bool:
    """Some compilers warn of unused code on every run, and fail for other reasons."""
    return sessions(each for each in found if not each.note.warning) > 1


def _wrong_belief(key: str, found: Sequence[Report]) -> Pattern | None:
    """Most compile errors are slips of the moment. The same wrong name in session after session is not."""
    named = [each for each in found if NAME_IN_QUOTES.search(each.note.text) and not _UNFINISHED.search(each.note.text)]
    by_message = grouped((each for each in named if each.note.written or each.note.mended), lambda each: each.note.text)
    repeated = {text: group for text, group in by_message.items() if sessions(group) > 1 and days(group) > 1}
    if sessions(each for group in repeated.values() for each in group) < _LEAST:
        return None
    messages = [code(each, 130) for each in list(repeated)[:4]]
    lines = [
        f"Check: {code(reports.job(found))} keeps rejecting the same things: {listed(messages)}.",
        "Do: check such names against the installed version and the code nearby, instead of writing them from memory.",
        _evidence(found),
    ]
    title = wording.title(*(f"Avoid the recurring compile error {each}" for each in (messages[0], code(key))))
    draft = wording.lesson("gotcha", title, _when(found, next(iter(repeated))), lines, [found[0].note.name], False)
    return _pattern(key, found, 0.75, draft)


def _is_standing(found: Sequence[Report]) -> bool:
    """Reported for days, to sessions that neither caused it nor mended it."""
    if found[0].note.sort == "test":
        # A test that a sandbox or a missing setting stops is sound, and the failing-calls miner has its cure.
        old = [each for each in found if not each.note.mended and not symptoms.is_of_environment(each.note.text)]
    else:
        own = (each for each in found if each.note.file and places.is_inside(each.file))
        untouched = (each for each in own if not each.note.written and not each.note.mended)
        old = next(iter(grouped(untouched, lambda each: each.file).values()), [])
    return sessions(old) > _LEAST and days(old) >= 3 and 4 * sessions(old) >= 3 * sessions(found)


def _old_failures(key: str, found: Sequence[Report]) -> Pattern:
    """One lesson for all that a check reports whatever the change, which each session has to find out anew."""
    job, first, last = code(reports.job(found)), min(each.day for each in found), max(each.day for each in found)
    if found[0].note.sort == "test":
        names = [code(each, 90) for each in grouped(found, lambda each: each.note.name)]
        titles = [f"{names[0]} fails on its own, whatever the change", f"Some tests of {job} fail whatever the change"]
        what = f"{listed(names[:3])} as failing"
        titles = titles[len(names) > 1 :]
    else:
        files = list(grouped(found, lambda each: each.file))
        message = code(reports.messages(found)[0], 150)
        what = f"{message} in {listed([code(each) for each in files[:2]])}"
        titles = [f"{job} already reports {message} in {code(places.name(files[0]))}"] * (len(files) < 3)
        titles.append(f"{job} already reports errors in files that you did not touch")
    lines = [
        f"Check: {job} keeps reporting {what}.",
        "Do: treat it as pre-existing unless your change touches it, and do not spend time proving that.",
        f"Evidence: seen in {count(sessions(found), 'session')} from {first} to {last}, most of which left it as "
        "it was.",
    ]
    draft = wording.lesson(
        "gotcha", wording.title(*titles), f"when {job} fails in code that you did not change", lines, [], False
    )
    return _pattern(f"standing {key}", found, 0.7, draft)


def _pattern(key: str, found: Sequence[Report], confidence: float, draft: Lesson | None = None) -> Pattern:
    occurrences: dict[tuple[str, int], Occurrence] = {}
    for each in sorted(reversed(found), key=lambda each: not each.note.mended):
        note = each.note
        text = ": ".join(filter(None, (each.file or note.name, note.text)))
        occurrences.setdefault(
            (each.trace.id, note.events[0]), Occurrence(trace_id=each.trace.id, events=note.events, text=text)
        )
    name = found[0].note.key if found[0].note.name not in ("", "typecheck") else ""
    return Pattern(
        kind="check",
        key=key,
        label=": ".join(filter(None, (code(reports.job(found)), name, reports.messages(found)[0]))),
        occurrences=tuple(occurrences.values()),
        confidence=confidence,
        draft=draft,
        signatures=tuple(commonest((each.note.signature for each in found), len(found))),
    )


def _when(found: Sequence[Report], what: str) -> str:
    endings = commonest(each.note.file.rpartition(".")[2] for each in found if "." in places.name(each.note.file))
    writing = f"when writing {code('.' + endings[0])} files, or " if endings else ""
    return f"{writing}when {code(reports.job(found))} reports {code(what, 100)}"


def _evidence(found: Sequence[Report]) -> str:
    files = len({each.file for each in found if each.note.file})
    return f"Evidence: failed in {count(sessions(found), 'session')}" + (
        f", in {count(files, 'file')}." if files else "."
    )
