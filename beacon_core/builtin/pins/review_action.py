"""The `p` key of `review`."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from beacon_core import App, Change, Memory, ReviewAction
from beacon_core.builtin.pins import pinning, plans
from beacon_core.toolkit.history import machine_sign

_COMMITTED, _OWN = "the committed instruction files", "your own instruction files"


class PinAction(ReviewAction):
    name = "pin"
    key = "p"
    done = "pinned"
    next_step = "To share the pins, commit the instruction files and .agents/memory/; `beacon memory pins` lists them."

    def places(self, app: App, memory: Memory) -> Sequence[str]:
        return (_OWN, _COMMITTED) if machine_sign(memory, str(app.environment.home)) else (_COMMITTED, _OWN)

    def plan(self, app: App, memory: Memory, place: str) -> Change:
        plan = pinning.plan_pin(app, [memory], user=place == _OWN, sync=False)
        undo = partial(pinning.take_back, app, plan, memory.id)
        return evolve(plans.change(app, plan), diff=plan.brief_diff, undo=undo)
