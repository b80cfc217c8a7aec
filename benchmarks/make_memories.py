"""Replace all memory in a throwaway HOME with the recall benchmark's lessons, varied.

usage: make_memories.py HOME PROJECT NUMBER
"""

import json
import sys
from pathlib import Path

from beacon_core import Environment, Lesson
from beacon_core.memory.beacon import Beacon


def write_memories(home: Path, folder: Path, number: int) -> None:
    lessons = json.loads(Path(__file__).with_name("recall.json").read_text(encoding="utf-8"))["lessons"]
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    beacon = Beacon(Environment(home=home), print)
    beacon.store_path.unlink(missing_ok=True)
    project = beacon.project_at(folder)
    with beacon.reviewer() as reviewer, reviewer.store.transaction():
        for index in range(number):
            each = lessons[index % len(lessons)]
            text = {"title": f"{each['title']} in service{index}", "body": each["body"], "kind": each["kind"]}
            lesson = Lesson(**text, applicability=each["applicability"], tags=tuple(each["tags"]))
            # Not `approve`, which would compare each lesson with all the others.
            reviewer.accept(reviewer.create(lesson, project, []), lesson)


if __name__ == "__main__":
    write_memories(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
