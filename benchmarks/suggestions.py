"""How many of the top ten suggestions in real histories are worth keeping.

usage: suggestions.py [NAME ...]

The grades are model-labelled. They are keyed by a hash of the title, so that no text of a history is kept here and a
changed suggestion counts as ungraded.
"""

import hashlib
import json
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from stage import ask, shared


def main() -> None:
    grades = json.loads(Path(__file__).with_name("suggestion_grades.json").read_text())
    total: Counter[str] = Counter()
    for name in sys.argv[1:] or grades:
        with tempfile.TemporaryDirectory() as home, tarfile.open(shared("histories") / f"{name}.tar.xz") as archive:
            archive.extractall(home, filter="data")
            found = ask(Path(home), "memory", "suggest", "--all-projects", "--limit", 10)["suggestions"]
        print(name)
        for each in found:
            grade = grades.get(name, {}).get(hashlib.sha256(each["title"].encode()).hexdigest()[:12], "ungraded")
            total[grade] += 1
            print(f"  {grade:10} {each['title']}")
    print(f"\nOf {total.total()}: " + ", ".join(f"{number} {grade}" for grade, number in total.most_common()))


if __name__ == "__main__":
    main()
