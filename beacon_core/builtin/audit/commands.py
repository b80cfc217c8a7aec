"""`beacon memory audit`."""

from pathlib import Path

import click

from beacon_core import App, command
from beacon_core.builtin.audit.findings import Audit, AuditFinding, finding_json
from beacon_core.toolkit.terminal import note
from beacon_core.toolkit.text import count, one_line


@command("audit", project=True, traces=True)
@click.option("--code-only", is_flag=True, help="Read no history, as in CI.")
def audit(app: App, code_only: bool) -> None:
    """List what instruction files cite that is not there or keeps failing, and exit 1 if anything. Edits nothing."""
    root = app.required_root()
    checking = Audit(app, root)
    if code_only or not checking.files:
        found = checking.of_code()
    else:
        with app.project_index() as index, app.store() as store:
            found = checking.of_all(index, store)
    names = [each.name for each in checking.files]
    nothing = (
        f"No findings in {count(len(names), 'instruction file')}." if names else f"No instruction files in {root}."
    )
    data = {"findings": [finding_json(each, root) for each in found], "files": names}
    app.emit(data, [_line(each, root) for each in found] or [nothing])
    if found:
        if not app.as_json:
            evidence = (
                " `beacon memory patterns ID` shows the sessions." if any(each.sessions for each in found) else ""
            )
            note(f"\n{count(len(found), 'finding')} in {count(len(names), 'instruction file')}.{evidence}")
        raise click.exceptions.Exit(1)


def _line(finding: AuditFinding, root: Path) -> str:
    place = f"{finding_json(finding, root)['path']}:{finding.line}"
    evidence = f" (failed in {count(finding.sessions, 'session')}, {finding.pattern_id[:14]})"
    return one_line(f"{place}: {finding.problem}", 500) + (evidence if finding.sessions else "")
