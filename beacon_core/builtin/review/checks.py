"""What `status` says of the queue."""

from pathlib import Path

from beacon_core import App, Check, Problem, Report
from beacon_core.toolkit.history import recurring
from beacon_core.toolkit.text import count


class Drafts(Check):
    name = "drafts"
    commands = ("status",)
    priority = 40

    def run(self, app: App, root: Path | None) -> Report:
        with app.project_index() as index, app.store() as store:
            suggestions = recurring.find_patterns(
                app, index, store, app.project_scope(store, index).ids, folder=root
            ).open
        number = len(app.candidates()) + len(suggestions)
        text = f"{count(number, 'draft waits', 'drafts wait')} for review"
        return Report(problems=[Problem(problem=text, command="beacon memory review", count=number)] if number else [])
