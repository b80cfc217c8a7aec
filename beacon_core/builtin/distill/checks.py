"""What `status` says of the digest."""

from pathlib import Path

from beacon_core import App, Check, Problem, Report
from beacon_core.toolkit.history import Choice, Digest
from beacon_core.toolkit.terminal import project_history
from beacon_core.toolkit.text import count


class Undistilled(Check):
    name = "undistilled"
    commands = ("status",)
    priority = 30

    def run(self, app: App, root: Path | None) -> Report:
        with project_history(app) as history:
            if not history.traces:
                text = "No session of this project was found. If its folder has moved, link the old one"
                is_elsewhere = bool(history.index.folders())
                return Report(
                    problems=[Problem(problem=text, command="beacon memory projects")] if is_elsewhere else []
                )
            waiting = Digest(history, Choice()).waiting()
        if not (number := waiting.session_count):
            return Report()
        text = f"{count(number, 'session is', 'sessions are')} not yet distilled (about {waiting.tokens:,} tokens)"
        return Report(problems=[Problem(problem=text, command="beacon memory distill", count=number)])
