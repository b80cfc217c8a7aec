"""Reading a command line well enough to say what it runs. Nothing here runs one."""

from functools import lru_cache

from beacon_core.text.regex import lazy
from beacon_core.text.shell.step import Step, simple_step

__all__ = ["Step", "only_looks", "steps"]

_SYNTAX = lazy(r"""[\n;|&<>(){}'"`\\#$!\[]""")


@lru_cache(4096)
def steps(line: str, shell: str = "") -> tuple[Step, ...]:
    """The simple commands of `line`, in the order written. `shell` is as in `Event.shell`."""
    if not _SYNTAX.search(line):
        return (simple_step(line.split()),) if line.strip() else ()
    if shell in ("powershell", "cmd"):
        from beacon_core.text.shell.powershell import read
    else:
        from beacon_core.text.shell.bash import read
    return read(line)


@lru_cache(4096)
def only_looks(line: str, shell: str = "") -> bool:
    """Whether a command line only reads, as `ls` or `git log | head` does. `shell` is as in `Event.shell`."""
    return all(step.looks and not step.writes for step in steps(line, shell))
