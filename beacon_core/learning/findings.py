"""The episodes of each session, worked out once and kept in the index."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from attrs import evolve

from beacon_core.model.codec import decode, encode
from beacon_core.model.episode import Citation, Episode, Finding, Findings
from beacon_core.model.event import Event
from beacon_core.model.memory import MEMORY_ID
from beacon_core.model.trace import Trace
from beacon_core.registry import Registry
from beacon_core.text.anonymising import anonymous
from beacon_core.text.regex import lazy
from beacon_core.traces import writing
from beacon_core.traces.index import Index

VERSION = "1"
"""Change it whenever the same events would give other findings."""
# A long session is looked at in overlapping blocks, to bound memory.
_BLOCK, _OVERLAP = 1500, 200
_MOST = 500
_RECALL = lazy(r"(?:get_memory|get_memory_context|search_memory)$|\bmemory +recall\b")


def of_trace(registry: Registry, trace: Trace, events: Iterable[Event]) -> tuple[str, str]:
    """The stamp and findings of a trace taken alone. A sync calls it while it has the events at hand."""
    return _stamp([trace.digest]), encode(_analyse(((trace.id, event) for event in events), trace.info.cwd))


def load(index: Index, wanted: Collection[str] | None = None) -> dict[str, Findings]:
    """Findings by session, of the `wanted` traces that are not subagents. Missing ones are worked out."""
    families = [each for each in _families(index) if wanted is None or each[0] in wanted]
    names = encode([root for root, *_, current in families if current])
    stored = dict(index.query("SELECT trace, record FROM findings JOIN json_each(?) ON trace = value", names))
    return {
        root: _decoded(stored[root]) if root in stored else _work_out(index, members) for root, members, *_ in families
    }


@lru_cache(4096)
def _decoded(record: str) -> Findings:
    """The dashboard loads the same records for every page."""
    return decode(record, Findings)


def refresh(index: Index) -> None:
    for root, members, stamp, current in _families(index):
        if not current:
            writing.put_findings(index, root, stamp, encode(_work_out(index, members)))


def _families(index: Index) -> Iterator[tuple[str, list[str], str, bool]]:
    rows = index.query("SELECT id, parent, digest, stamp FROM traces LEFT JOIN findings ON trace = id ORDER BY id")
    digests = {row[0]: row[2] for row in rows}
    children = defaultdict(list)
    for name, parent, *_ in rows:
        children[parent].append(name)
    for name, parent, _, stored in rows:
        if parent not in digests or parent == name:
            members = [name]
            for member in members:
                members += [child for child in children.get(member, ()) if child != name]
            stamp = _stamp([digests[member] for member in members])
            yield name, members, stamp, stamp == stored


def _stamp(digests: list[str]) -> str:
    return " ".join((VERSION, *digests))


def _work_out(index: Index, members: list[str]) -> Findings:
    """A subagent's events are put among its parent's by time, since either may fix the other's failure."""
    streams = [_timed(member, index.events(member)) for member in members]
    merged = ((trace, event) for _, trace, event in heapq.merge(*streams, key=lambda item: item[0]))
    return _analyse(merged, "".join(trace.info.cwd for trace in index.traces(members[:1])))


def _timed(trace: str, events: Iterable[Event]) -> Iterator[tuple[str, str, Event]]:
    latest = ""
    for event in events:
        latest = max(latest, event.timestamp)
        yield latest, trace, event


def _analyse(stream: Iterable[tuple[str, Event]], cwd: str) -> Findings:
    try:
        return _findings(stream, cwd)
    except (LookupError, ValueError, TypeError, RecursionError) as error:
        # One odd session must not stop a sync; `suggest` reports it.
        return Findings(error=type(error).__name__)


def _findings(stream: Iterable[tuple[str, Event]], cwd: str) -> Findings:
    # Not at the top: most commands only load findings, and these take a while to import.
    from beacon_core.learning import runs, symptoms
    from beacon_core.learning.episodes import find_episodes

    stream = (pair for pair in stream if pair[1].type != "agent_reasoning")
    episodes: dict[Citation, Finding] = {}
    signatures: dict[str, None] = {}
    recalled: dict[str, None] = {}
    block: list[tuple[str, Event]] = []
    while fresh := list(islice(stream, _BLOCK)):
        block = block[-_OVERLAP:] + fresh
        owners = {id(event): trace for trace, event in block}
        for _, event in fresh:
            if event.type == "command" and len(signatures) < _MOST and runs.true_status(event) == "failed":
                signatures[symptoms.output_signature(event.output)] = None
            if "memory_" in event.output and _RECALL.search(event.tool or event.command):
                recalled.update(dict.fromkeys(MEMORY_ID.findall(event.output)))
        for episode in find_episodes([event for _, event in block]):
            finding = _finding(episode, [owners[id(event)] for event in episode.events], cwd)
            episodes.setdefault(finding.citations[0], finding)
    best = sorted(episodes.values(), key=lambda each: -each.score)[:_MOST]
    return Findings(episodes=tuple(best), signatures=tuple(filter(None, signatures)), recalled=tuple(recalled))


def _finding(episode: Episode, owners: Sequence[str], cwd: str) -> Finding:
    numbers = defaultdict(list)
    for owner, event in zip(owners, episode.events, strict=True):
        numbers[owner].append(event.number)
    draft = episode.draft
    return Finding(
        kind=episode.kind,
        score=episode.score,
        signature=episode.signature,
        steps=episode.steps,
        draft=evolve(
            draft,
            title=anonymous(draft.title, cwd),
            body=anonymous(draft.body, cwd),
            applicability=anonymous(draft.applicability, cwd),
        ),
        citations=tuple(Citation(trace_id=owner, numbers=tuple(each)) for owner, each in numbers.items()),
    )
