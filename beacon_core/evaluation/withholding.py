"""What a remote evaluator is not sent, besides secrets: the text of files, and the addresses of repositories."""

import re

from attrs import evolve

from beacon_core.model.event import Event
from beacon_core.text.regex import lazy
from beacon_core.text.shell import only_looks, steps
from beacon_core.traces.projects.remotes import remote_key

_LEFT_OUT = "[left out]"
# Each runs to the end of the text when the index has cut its last line away.
_HERE_DOCUMENT = lazy(r"""((?<!<)<<-?[ \t]*\\?["']?([A-Za-z_][\w-]*)[^\n]*\n)(?s:.*?)(?=^[ \t]*\2\b\W*$|\Z)""", re.M)
_HERE_STRING = lazy(r"""(@(["'])\r?\n)(?s:.*?)(?=^\2@|\Z)""", re.M)
_PATCH = lazy(r"(\*\*\* (?:Add|Update) File: [^\n]*\n)(?s:.*?)(?=^\*\*\* (?:\w+ File:|End Patch)|\Z)", re.M)
_HUNK = lazy(r"^@@+ -\d[^\n]*\n(?:[-+ \\][^\n]*\n?|\n(?=[-+ \n]))*", re.M)
_PRINTS_FILES = frozenset("cat bat nl head tail sed awk grep egrep rg ag diff less Get-Content gc".split())  # noqa: SIM905
_SERVER_LINK = lazy(r"^(remote: .*?)https?://\S+", re.M)
_GIT_ADDRESS = lazy(
    r"""\b(?:git\+)?(?:ssh|git)://[^\s"'`]+|\bhttps?://[^\s"'`]+?\.git\b(?![.\w-]*\w)|\bgit@[\w.-]+:[^\s"'`]+"""
    r"|\bhttps?://(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/[\w.-]+/[\w.-]*\w"
    r"|(?<=\t)\S+(?= \((?:fetch|push)\))"
    r"|(?:(?<=^To )|(?<=^From ))(?:\w+://|[\w.@-]+:)\S+$",
    re.M,
)


def without_source(event: Event) -> Event:
    """Return the event without what it wrote to a file or read from one. Paths, commands and errors stay."""
    reads = only_looks(event.command, event.shell) if event.type == "command" else event.type in ("tool_call", "mcp")
    command = event.command
    for pattern in (_HERE_DOCUMENT, _HERE_STRING, _PATCH):
        command = pattern.sub(rf"\1{_LEFT_OUT}\n", command)
    # A harness answers an edit by quoting the file, or the text that it could not find there.
    quotes_a_file = event.type == "file" or (reads and event.status != "failed") or _also_prints_a_file(event)
    output = "" if quotes_a_file else _HUNK.sub(f"{_LEFT_OUT}\n", event.output)
    return evolve(event, diff="", command=command, output=output)


def _also_prints_a_file(event: Event) -> bool:
    """Whether a line prints a file too, as `cat a.go && go test` does. One line of output is taken for an error."""
    printers = (each for each in steps(event.command, event.shell) if each.program in _PRINTS_FILES)
    return "\n" in event.output.strip() and any(
        each.looks and each.words[1:] and not (each.piped or each.nested or each.writes) for each in printers
    )


def without_remotes(text: str, own_remote: str) -> str:
    """Return `text` without git addresses, nor any spelling of `own_remote`, as in a link to a pull request."""
    text = _SERVER_LINK.sub(r"\1[remote]", _GIT_ADDRESS.sub("[remote]", text))
    host, _, path = remote_key(own_remote).partition("/")
    if not (host and path):
        return text
    own = rf"(?:\w+://)?{re.escape(host)}(?::\d+)?[:/]{re.escape(path)}(?:\.git)?(?![\w-])"
    return re.sub(own, "[remote]", text, flags=re.I)
