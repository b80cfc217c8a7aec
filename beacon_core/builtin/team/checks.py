"""What `status` says of shared files."""

from pathlib import Path

from beacon_core import App, BeaconError, Check, Problem, Report
from beacon_core.toolkit.sharing import Sharing
from beacon_core.toolkit.text import count


class SharedFiles(Check):
    """Counts what an import would offer. What it has offered already is among the drafts."""

    name = "shared"
    commands = ("status",)
    priority = 60

    def run(self, app: App, root: Path | None) -> Report:
        offered = {each.shared_id for each in app.candidates()}
        with app.store() as store:
            sharing = Sharing(app, store, app.project_scope(store), root)
            if sharing.overlay.problems:
                raise BeaconError(sharing.overlay.problems[0])
            number = sharing.waiting().count + len(sharing.all_outdated().keys() - offered)
        text = f"{count(number, 'shared lesson is', 'shared lessons are')} new, changed or gone"
        return Report(problems=[Problem(problem=text, command="beacon memory import", count=number)] if number else [])
