"""`beacon backup` and `beacon restore`."""

from pathlib import Path

import click

from beacon_core.app import App
from beacon_core.cli.command import PATH, command, yes_option
from beacon_core.memory.upkeep import backups
from beacon_core.model.codec import present
from beacon_core.system.database import STORE_NAME
from beacon_core.system.output import confirm, fail
from beacon_core.text.cleaning import count


@command("backup")
@click.argument("folder", type=PATH, required=False)
def backup(app: App, folder: Path | None) -> None:
    """Copy memory and the trace index to a new folder. Other Beacon processes may keep running."""
    made = backups.back_up(app, folder and folder.expanduser().absolute())
    if made.files:
        data = {"path": str(made.folder), "files": made.files} | present(problems=made.problems)
        app.emit(data, [f"Copied {' and '.join(made.files)} to {made.folder}"])
    if made.problems:
        fail(f"left out of the backup: {'; '.join(made.problems)}")


@command("restore")
@click.argument("folder", type=PATH)
@click.option("--index-only", is_flag=True, help="Leave memory as it is.")
@yes_option
def restore(app: App, folder: Path, index_only: bool, yes: bool) -> None:
    """Put memory back as a backup has it, and add the backup's traces to the index."""
    files = backups.contents(app, folder.expanduser().absolute(), index_only=index_only)
    if any(path.name == STORE_NAME for path in files):
        confirm(f"Replace {app.store_path} with the one in {folder}? A copy of it is kept.", yes)
    restored = backups.restore(app, files)
    lines = []
    if restored.memory:
        kept = f"; the file that it replaced is now {restored.replaced_memory}" if restored.replaced_memory else ""
        lines.append(f"Restored {app.store_path}{kept}")
    if restored.traces is not None:
        lines.append(f"Restored {count(restored.traces, 'trace')} that the index lacked, whole or in part")
    elif not index_only:
        lines.append("The backup holds no trace index, so no traces were restored")
    if not restored.memory and not index_only:
        lines.append("The backup holds no memory.db, so no lessons were restored")
    lines += [f"Left out {each}, which was forgotten" for each in restored.forgotten]
    data = {
        "restored": [path.name for path in files],
        "restored_traces": restored.traces or 0,
        "forgotten": restored.forgotten,
    }
    app.emit(data | present(replaced_memory_path=str(restored.replaced_memory or "")), lines)
