"""The lines of `status` that no other feature owns."""

from pathlib import Path

from attrs import evolve

from beacon_core import App, Check, Problem, Report
from beacon_core.toolkit.history import recurring
from beacon_core.toolkit.text import count


class Stale(Check):
    """Sums up `beacon memory check`."""

    name = "stale"
    commands = ("status",)
    priority = 50

    def run(self, app: App, root: Path | None) -> Report:
        listed_apart = {name for name, check in app.plugins(Check).items() if "status" in check.commands}
        reports = [report for name, report in app.reports("check").items() if name not in listed_apart] if root else []
        problems = [problem for each in reports for problem in each.problems]
        # A problem of no lesson or file, such as a check that could not run, is passed on as it is.
        others = [evolve(each, command="beacon memory check") for each in problems if not (each.memory_id or each.path)]
        if not (number := len({each.memory_id or each.path for each in problems} - {None})):
            return Report(problems=others)
        text = f"{count(number, 'lesson or file is', 'lessons or files are')} stale or faulty"
        command = "beacon memory check --fix" if any(each.fixes for each in reports) else "beacon memory check"
        return Report(problems=[Problem(problem=text, command=command, count=number), *others])


class Recurring(Check):
    name = "recurring"
    commands = ("status",)
    priority = 20

    def run(self, app: App, root: Path | None) -> Report:
        with app.project_index() as index, app.store() as store:
            scope = app.project_scope(store, index)
            if not (memories := store.live_memories(scope.ids)):
                return Report()
            impacts = recurring.impacts(app, index, store, scope, root)
            number = sum(each.recurs and each.recent_hits > 0 for each in map(impacts.of, memories))
        text = count(number, "error still recurs despite its lesson", "errors still recur despite their lessons")
        return Report(problems=[Problem(problem=text, command="beacon memory impact", count=number)] if number else [])
