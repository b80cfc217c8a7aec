"""Sorting a trace's events into edits, runs and checks."""

import re
from collections.abc import Sequence

from beacon_core import Event, find_episodes, is_check, only_looks, true_status

# A command that tries something out, unlike one that installs, copies or commits.
_EXECUTES = re.compile(
    r"""(?:^|[;&|(]|\b(?:then|else|do)[ ])\s*(?:(?:\w+=\S*|timeout[ ]\S+|time|env|sudo|\w+[ ]run)[ ]+)*
    (?:(?:python[\d.]*(?![ ]-m[ ](?:pip|venv))|node|deno|ruby|perl|php|java|Rscript|bash|sh|curl|\w+[ ]run)(?:\s|$)
    |[\w.]*/\w)""",
    re.VERBOSE | re.MULTILINE,
)
_WRITES = re.compile(r"\b(?:sed -i|git apply|tee |cat (?:<<\S+ )?>)")
_PLUMBING = re.compile(r"\|.*|\d?>\S+|\bcd \S+|&&|;")


class Work:
    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        self.episodes = find_episodes(events)
        self.last_edit = max((event.number for event in events if _edits(event)), default=0)
        self.runs = [event for event in events if _tries(event) and true_status(event) in ("ok", "failed")]
        """Checks and other programs that ran to a known result."""
        self.failed = [run for run in self.runs if true_status(run) == "failed"]
        self.passed = [run for run in self.runs if true_status(run) == "ok"]

    def proof(self) -> Event | None:
        """The last passing check of the work as it was left, or else the last passing run."""
        since = max([self.last_edit, *(run.number for run in self.failed)])
        fresh = [run for run in self.passed if run.number >= since]
        return max(fresh, key=lambda run: (is_check(run.command), run.number), default=None)

    def open_failure(self) -> Event | None:
        """The last failed check that nothing later answers."""
        checks = (run for run in reversed(self.failed) if is_check(run.command))
        return next((check for check in checks if not self._answered(check)), None)

    def _answered(self, failure: Event) -> bool:
        if any(episode.kind == "fix" and failure in episode.events[:-1] for episode in self.episodes):
            return True
        words = _words(failure)
        later = (run for run in self.passed if run.number > failure.number and is_check(run.command))
        return any(
            words <= (others := _words(run))
            or others <= words
            or (failure.number <= self.last_edit and 2 * len(words & others) >= min(len(words), len(others)))
            for run in later
        )


def _tries(event: Event) -> bool:
    line = event.command
    return event.type == "command" and not only_looks(line) and (is_check(line) or bool(_EXECUTES.search(line)))


def _edits(event: Event) -> bool:
    if event.type == "file":
        return event.status not in ("failed", "denied") and not event.path.endswith((".md", ".rst"))
    return bool(_WRITES.search(event.command)) and event.status != "denied"


def _words(run: Event) -> set[str]:
    return set(_PLUMBING.sub(" ", run.command).split())
