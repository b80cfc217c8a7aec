"""Merging the episodes of many sessions into a ranked list of suggestions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from beacon_core.learning.symptoms import SAID
from beacon_core.model.episode import Finding, Findings, Suggestion
from beacon_core.model.memory import record_id
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace, trace_id

LEAST_SCORE = 0.5
_MOST_CITED = 5
_Group = list[tuple[Trace, Finding]]


def suggest(sessions: Iterable[tuple[Trace, Project, Findings]]) -> list[Suggestion]:
    """Best first."""
    groups: dict[tuple[str, str], _Group] = defaultdict(list)
    corrections: dict[str, list[str]] = defaultdict(list)
    projects: dict[str, Project] = {}
    origins: dict[str, str] = {}
    # Oldest first, so that a group keeps its id as it grows.
    for trace, project, findings in sorted(sessions, key=lambda each: (each[0].started_at, each[0].id)):
        projects[project.id] = project
        if trace.info.forked_from:
            origins[trace.id] = trace_id(trace.harness, trace.info.forked_from)
        for finding in findings.episodes:
            key = finding.signature
            if finding.kind == "correction":
                known = corrections[project.id]
                key = next((each for each in known if same_words(each, key)), key)
                known += [] if key in known else [key]
            groups[project.id, key].append((trace, finding))
    made = (_suggestion(projects[project], key, group, origins) for (project, key), group in groups.items())
    return _distinct(sorted((each for each in made if each.score >= LEAST_SCORE), key=lambda s: (-s.score, s.id)))


def same_words(one: str, other: str) -> bool:
    """Whether two corrections' signatures, which are sets of terms, are close enough to be one."""
    left, right = (set(each.split()[1:]) if each.startswith(SAID) else set() for each in (one, other))
    return 2 * len(left & right) >= 0.6 * (len(left) + len(right)) > 0


def _suggestion(project: Project, signature: str, group: _Group, origins: Mapping[str, str]) -> Suggestion:
    # Among equals the newest draft wins, as the repository may have moved on.
    ranked = sorted(group, key=lambda pair: (pair[1].score, pair[0].started_at, pair[0].id), reverse=True)
    best = ranked[0][1]
    sessions = len({_origin(trace.id, origins) for trace, _ in group})
    harnesses = sorted({trace.harness for trace, _ in group})
    steps = sum({_origin(trace.id, origins): finding.steps for trace, finding in reversed(ranked)}.values())
    bonus = 0.1 * math.log2(sessions) + 0.03 * (len(harnesses) - 1) + 0.1 * steps / (steps + 10)
    return Suggestion(
        id=record_id("suggestion", project.id, signature),
        draft=best.draft,
        # Recurring lifts a plausible episode, and never makes one of noise.
        score=round(best.score + min(bonus, best.score / 2), 3),
        signature=signature,
        is_fix=best.kind == "fix",
        sessions=sessions,
        harnesses=tuple(harnesses),
        project=project,
        citations=tuple(citation for _, finding in ranked[:_MOST_CITED] for citation in finding.citations),
    )


def _origin(trace: str, origins: Mapping[str, str]) -> str:
    for _ in range(len(origins)):
        if trace not in origins:
            break
        trace = origins[trace]
    return trace


def _distinct(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Two errors with one cure are one lesson."""
    first: dict[tuple[str, str, str], Suggestion] = {}
    for each in suggestions:
        # A title that is cut short, or names only the file that was edited, does not say what the cure was.
        partial = "…" in each.draft.title or each.draft.kind == "debugging_pattern"
        fix = each.draft.body.partition("\nFix: ")[2].partition("\n")[0] if partial else ""
        first.setdefault((each.project.id, each.draft.title, fix), each)
    return list(first.values())
