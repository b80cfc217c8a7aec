"""The audit, for whatever else shows it."""

from pathlib import Path

from beacon_core import App, Check, Report
from beacon_core.builtin.audit.findings import Audit, finding_json


class AuditFindings(Check):
    name = "audit"
    commands = ()

    def run(self, app: App, root: Path | None) -> Report:
        if not root:
            return Report()
        with app.project_index() as index, app.store() as store:
            found = Audit(app, root).of_all(index, store)
        return Report(details={"findings": [finding_json(each, root) for each in found]})
