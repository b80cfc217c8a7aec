"""How many of the top suggestions over public transcripts are worth keeping.

The labels are one model's reading. They are keyed by a hash of the draft, so that no transcript text is kept here
and a changed draft counts as unlabelled.
"""

import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path

from stage import ask, shared


def main() -> None:
    labels = json.loads(Path(__file__).with_name("suggestion_labels.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for harness in sorted((shared("corpus") / "interactive").iterdir()):
            ask(home, "endpoint", "sync", "--harness", harness.name, "--path", harness)
        found = ask(home, "memory", "suggest", "--all-projects", "--limit", 20)
    tally: Counter[str] = Counter()
    for each in found["suggestions"]:
        key = hashlib.sha256(f"{each['title']}\n{each['body']}".encode()).hexdigest()[:12]
        tally[label := labels.get(key, "unlabelled")] += 1
        print(f"{key}  {label:10}  {each['score']:.2f}  {each['title']}")
    print(f"\n{found['searched']['sessions']} sessions, {found['total']} suggestions; of the top 20: {dict(tally)}")


if __name__ == "__main__":
    main()
