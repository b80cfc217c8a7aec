"""What `memory audit --code-only` says of some repositories, and how many planted faults it finds in them.

    python benchmarks/audit.py FOLDER...

A fault is planted by misspelling, in a copy of the folder, one thing that exists: a path from the root that an
instruction file has in backticks or links to, or the name after `make`, `just`, `poe` or `npm run`.
"""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from beacon_core import Environment
from beacon_core.builtin.audit.findings import Audit
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.repository import tasks

PATH = re.compile(r"(?<=[`(])(?:[\w.-]+/)*(\.?[\w-]+)(?:(?:\.\w+)+|/|(?<=\w)(?=[`)]))(?=[`)#])")
TASK = re.compile(r"(?:^|`|run )(make|just|poe|npm run) ([\w:-]+)")


def spots(root: Path, line: str) -> list[tuple[str, int]]:
    """The sort of each fault that the line can take, and where its extra letter goes."""
    paths = [each for each in PATH.finditer(line) if re.search(r"[./]", each[0]) and (root / each[0]).exists()]
    named = [
        each for each in TASK.finditer(line) if tasks.defined(each[1].replace("npm run", "script"), root).has(each[2])
    ]
    return [
        *(("paths" if "/" in each[0].rstrip("/") else "bare names", each.end(1)) for each in paths),
        *(("tasks", each.end(2)) for each in named),
    ]


def measure(beacon: Beacon, root: Path, planted: Counter[str], found: Counter[str]) -> None:
    audit = Audit(beacon, root)
    print(f"{root.name}: {len(audit.files)} files, {sum(each.text.count(chr(10)) for each in audit.files)} lines")
    for each in audit.of_code():
        print(f"  {each.path.relative_to(root)}:{each.line}: {each.problem}")
    for file in audit.files:
        text = file.path.read_text()
        lines = text.split("\n")
        for number, line in enumerate(lines):
            for sort, end in spots(root, line):
                file.path.write_text("\n".join([*lines[:number], f"{line[:end]}qq{line[end:]}", *lines[number + 1 :]]))
                is_found = any("qq" in each.problem for each in Audit(beacon, root).of_code())
                planted[sort] += 1
                found[sort] += is_found
                if not is_found and os.environ.get("SHOW_MISSES"):
                    print(f"  missed {file.name}:{number + 1}: {line[max(end - 70, 0) : end]}^{line[end : end + 50]}")
        file.path.write_text(text)


def main() -> None:
    planted, found = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["BEACON_HOME"] = scratch
        beacon = Beacon(Environment.current(), print)
        for folder in map(Path, sys.argv[1:]):
            copy = shutil.copytree(folder, Path(scratch, "copies", folder.name), symlinks=True)
            measure(beacon, copy.resolve(), planted, found)
    print(", ".join(f"{sort}: {found[sort]} of {planted[sort]} found" for sort in planted))


if __name__ == "__main__":
    main()
