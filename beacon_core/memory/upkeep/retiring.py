"""Taking a lesson out of service with nothing in its place, and bringing it back."""

from attrs import evolve

from beacon_core.errors import BeaconError
from beacon_core.memory.review import Reviewer, live_memory
from beacon_core.memory.storage import team_notes
from beacon_core.memory.team import reading
from beacon_core.model.memory import Candidate, Memory, Review
from beacon_core.model.times import now


def retire(reviewer: Reviewer, wanted: str, reason: str = "") -> Memory:
    """Stop serving a memory. Its text, evidence and history stay."""
    with reviewer.store.transaction():
        memory = live_memory(reviewer.store, wanted)
        return _record(reviewer, memory, memory.candidate_id, reason)


def bring_back(reviewer: Reviewer, wanted: str, reason: str = "") -> Memory:
    """Serve a retired memory again. If its shared file has gone, it counts as never shared."""
    with reviewer.store.transaction():
        memory = reviewer.store.find(Memory, wanted)
        if not memory.withdrawn:
            standing = f"was superseded by {memory.superseded_by}" if memory.superseded_by else "is not retired"
            raise BeaconError(f"{memory.id} {standing}, so there is nothing to undo; see `beacon memory list`")
        root = reviewer.tree_of(memory.project)
        if root and reading.read(reviewer.store, reviewer.scope_of(memory.project), root, reviewer.redact).lacks(
            memory.id
        ):
            team_notes.erase(reviewer.store, memory.id)
        return _record(reviewer, memory, "", reason)


def _record(reviewer: Reviewer, memory: Memory, retired_by: str, reason: str) -> Memory:
    store, at = reviewer.store, now()
    reason = reviewer.cleaned_reason(reason)
    candidate = evolve(store.find(Candidate, memory.candidate_id), superseded_by=retired_by, updated_at=at)
    store.put(evolve(candidate, state="superseded" if retired_by else "approved", superseded_at=retired_by and at))
    store.put(memory := evolve(memory, superseded_by=retired_by, updated_at=at))
    store.log(candidate.id, Review(action="retired" if retired_by else "restored", at=at, reason=reason))
    return memory
