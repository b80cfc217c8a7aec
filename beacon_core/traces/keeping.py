"""Deciding what a trace holds once a source has been read. The index may have the only copy of an event."""

from collections.abc import Callable, Container
from functools import lru_cache
from typing import TypeAlias

from attrs import evolve, frozen

from beacon_core.model.project import Project
from beacon_core.model.trace import TraceInfo
from beacon_core.text.redaction import Redaction, without_copies
from beacon_core.traces import growth, imports, merging, projects, writing
from beacon_core.traces.assemble.builder import Assembled, hide_copies
from beacon_core.traces.assemble.summary import summarise
from beacon_core.traces.index import Index
from beacon_core.traces.jobs import Done
from beacon_core.traces.merging import Merged
from beacon_core.traces.projects.disk import Disk, Seen
from beacon_core.traces.projects.identity import is_repository, is_same_clone, may_succeed
from beacon_core.traces.records import LastRead, Outcome, SourceKey, Stored
from beacon_core.traces.report import Shrunk

Cited: TypeAlias = Callable[[str], Container[int]]
"""Given a trace's id, the numbers of its events that lessons cite."""


@frozen
class Verdict:
    outcome: Outcome
    newly_missing: int = 0
    """How many more of the trace's events the source has lost since it was last read."""


class Keeper:
    """Its caller holds the write lock."""

    def __init__(self, index: Index, redact: Redaction, disk: Disk, cited: Cited) -> None:
        self.redactors = "\n".join(sorted(redact.versions))
        self._index = index
        self._redact = redact
        self.redact_name = lru_cache(4096)(redact)
        self._disk = disk
        self._cited = cited

    def covers(self, redactors: str) -> bool:
        """Whether text has been through all of today's redactors. One that has gone is no reason to read it again."""
        return redactors == self.redactors or self._redact.versions <= set(redactors.split("\n"))

    def keep(self, new: Assembled, done: Done) -> Verdict:
        """Store one of the traces that `done` gave. Raises `RedactionError` before it has changed that trace."""
        index = self._index
        writing.claim_keys(index, new)
        if writing.is_forgotten(index, new.trace):
            return Verdict("forgotten")
        if new.has_imports and imports.are_copies(index, new.trace.info):
            new = imports.left_out(new)
        old = index.stored(new.trace.id)
        if not new.blobs or (old and self._is_outranked(new, old, done)):
            return Verdict("copy")
        seen = self.seen_by(new.place, new.trace.started_at)
        if old is None:
            self._put(new, done, Merged(blobs=new.blobs), self._seen_when_left(new) or seen)
            return Verdict("trace")
        return self._update(self._without_secrets(old, new), new, done, seen)

    def seen_by(self, place: TraceInfo, started_at: str) -> Seen:
        """Return what a session alone says of its project, redacted."""
        project, tree = self._disk.seen_by(place, started_at)
        return Seen(projects.redacted(project, self.redact_name), self.redact_name(tree))

    def _seen_when_left(self, new: Assembled) -> Seen | None:
        """Return what was seen when its source was left unread. The folder may have moved or gone since."""
        query = "SELECT seen_project, tree FROM backlog WHERE id = ? AND folder = ?"
        rows = self._index.query(query, new.trace.id, new.trace.info.cwd)
        return next((Seen(self._index.decode(record, Project), tree) for record, tree in rows), None)

    def note_emptied(self, key: SourceKey) -> list[Shrunk]:
        """Keep the traces of a source that now gives none, and return what each has lost."""
        shrunk = []
        for (trace_id,) in self._index.query("SELECT id FROM traces WHERE (normalizer, path, part) = (?, ?, ?)", *key):
            if (old := self._index.stored(trace_id)) and not old.trace.info.partial:
                events = old.trace.event_count
                last_read = LastRead(missing=events, kept_until=events)
                writing.put_trace(self._index, evolve(old, last_read=last_read), self._index.blobs(trace_id))
                shrunk.append(Shrunk(key, trace_id, events - old.last_read.missing))
        return shrunk

    def _without_secrets(self, old: Stored, new: Assembled) -> Stored:
        """Hide the stored copies of each secret that only this reading labels, also in events that the source lost."""
        if not new.secrets:
            return old
        blobs, clean = self._index.blobs(old.trace.id), set(new.blobs)
        info = evolve(old.trace.info, title=without_copies(old.trace.info.title, new.secrets))
        with self._index.decoding():
            hidden = [each if each in clean else hide_copies(each, new.secrets) for each in blobs]
            if (info, hidden) == (old.trace.info, blobs):
                return old
            old = evolve(old, trace=summarise(info, hidden))
        writing.put_trace(self._index, old, hidden)
        writing.put_fact(self._index, "unerased", "yes")
        return old

    def _update(self, old: Stored, new: Assembled, done: Done, seen: Seen) -> Verdict:
        index, same_source = self._index, old.source == done.job.key
        blobs = index.blobs(old.trace.id)
        with index.decoding():
            may_replace = self._may_replace(old, blobs, new, done)
            merged = self._merged(old, blobs, new, may_replace)
        if not self.covers(old.redactors) and (merged.kept_until or not may_replace):
            # Some of what was stored stays, so it must go through today's redactors first.
            writing.redact_again(index, old.trace.id, self._redact, self.redactors)
            return self._update(index.stored(old.trace.id) or old, new, done, seen)
        info = new.trace.info
        if merged.missing and not _comes_first(new, old):
            info = merging.filled(old.trace.info, info)
        elif merged.kept_until or not may_replace:
            info = merging.filled(info, old.trace.info)
        if self._knew_better(old, new, seen, merged):
            seen = Seen(old.seen_project, old.tree)
        self._put(new.with_events(info, merged.blobs), done, merged, seen)
        if not same_source and not info.continues:
            writing.note_if_traceless(index, old.source, "copy")
        shrank = same_source and done.reading.complete and not (may_replace or info.partial)
        return Verdict("trace", max(merged.missing - old.last_read.missing, 0) if shrank else 0)

    def _knew_better(self, old: Stored, new: Assembled, seen: Seen, merged: Merged) -> bool:
        """Whether the stored project should stay, as when its folder has gone or now holds another repository."""
        earlier, now = old.seen_project, seen.project
        if (earlier.checkout and not now.checkout) or (earlier.id and (merged.missing or not now.id)):
            return True
        if not now.checkout or old.trace.info.cwd != new.trace.info.cwd:
            return False
        if not is_repository(earlier):
            earlier = self._index.traces([old.trace.id])[0].project
        # A worktree's path may be used again for another repository, whose main checkout is elsewhere.
        moved_in = bool(earlier.checkout) and earlier.path != now.path and not earlier.remote_url
        return is_repository(earlier) and not (is_same_clone(earlier, now) if moved_in else may_succeed(earlier, now))

    def _merged(self, old: Stored, blobs: list[bytes], new: Assembled, may_replace: bool) -> Merged:
        """The reading's own order where that loses nothing and moves no cited event; else the stored order."""
        preferred = None
        if may_replace:
            preferred = merging.merge(blobs, old.last_read.kept_until, new.blobs)
        elif _comes_first(new, old):
            both = merging.merge(new.blobs, new.trace.event_count, blobs)
            total = both.missing + old.trace.event_count
            preferred = Merged(blobs=both.blobs, missing=total - new.trace.event_count, kept_until=total)
        if preferred:
            moved = merging.renumbered(blobs, preferred.blobs)
            if not any(number in self._cited(old.trace.id) for number in moved):
                return preferred
        return merging.merge(blobs, old.trace.event_count, new.blobs)

    def _is_outranked(self, new: Assembled, old: Stored, done: Done) -> bool:
        """Whether another source of the same session is the better one."""
        if old.source == done.job.key:
            return False
        if not done.reading.complete and new.trace.event_count < old.trace.event_count:
            return True
        if new.trace.info.priority != old.trace.info.priority:
            return new.trace.info.priority < old.trace.info.priority
        return self._are_rivals(new, old) and new.trace.event_count < old.trace.event_count - old.last_read.missing

    def _are_rivals(self, new: Assembled, old: Stored) -> bool:
        """Whether two sources each claim the whole session, and the earlier one is still there to be read."""
        return not (new.trace.info.continues or old.trace.info.continues) and bool(self._index.source(old.source))

    def _may_replace(self, old: Stored, blobs: list[bytes], new: Assembled, done: Done) -> bool:
        """Whether nothing is lost if this reading takes the place of the last one.

        It then should: a mended reader corrects old events, and a call that was running may now read differently.
        """
        reading, source, last = done.reading, done.job.source, old.last_read
        if not reading.complete or new.trace.info.partial:
            return False
        if old.source != done.job.key:
            return self._are_rivals(new, old)
        if new.trace.info.priority < old.trace.info.priority:
            return False
        if last.stamp and source.stamp == last.stamp:
            return len(reading.skipped) <= last.skipped
        before, after = last.checksum, reading.checksum
        if not (before and after and after.size > before.size):
            return False
        grew = before == reading.grew_from or growth.starts_with(source.path, before)
        # A line at the end of a file can withdraw earlier ones.
        return grew and merging.holds_every_message(blobs, new.blobs, last.kept_until)

    def _put(self, new: Assembled, done: Done, merged: Merged, seen: Seen) -> None:
        last_read = LastRead(
            stamp=done.job.source.stamp,
            checksum=done.reading.checksum,
            skipped=len(done.reading.skipped),
            missing=merged.missing,
            kept_until=merged.kept_until,
        )
        stored = Stored(
            trace=new.trace,
            source=done.job.key,
            last_read=last_read,
            redactors=self.redactors,
            seen_project=seen.project,
            tree=seen.tree,
            imported_from=new.trace.info.imported_from if new.has_imports else "",
        )
        writing.put_trace(self._index, stored, new.blobs)


def _comes_first(new: Assembled, old: Stored) -> bool:
    """Whether `new` is the start of a session of which only a later stretch is stored."""
    later = old.trace.info.continues and not new.trace.info.continues
    return later and "" < new.trace.started_at < old.trace.started_at
