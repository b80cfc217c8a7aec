"""What `check` says of pins, rules, skills and shared files, and what other features are told of pins."""

from pathlib import Path

from beacon_core import App, Check, Report
from beacon_core.builtin.pins import pinning, plans, upkeep


class WrittenFiles(Check):
    name = "pins"

    def run(self, app: App, root: Path | None) -> Report:
        return _report(app, upkeep.find_upkeep(app, root))

    def after_change(self, app: App, root: Path | None, memory_id: str) -> Report:
        return _report(app, upkeep.find_upkeep(app, root, [memory_id]))


class Pinned(Check):
    """Its details say, by memory id, whether each pin is the `user`'s or the `project`'s."""

    name = "pinned"
    commands = ()

    def run(self, app: App, root: Path | None) -> Report:
        found = pinning.pinned(app, root)
        return Report(details={each.pin.memory_id: "user" if each.user else "project" for each in found})


def _report(app: App, found: upkeep.Upkeep) -> Report:
    return Report(problems=found.problems, fixes=[plans.change(app, each) for each in found.plans], notes=found.advice)
