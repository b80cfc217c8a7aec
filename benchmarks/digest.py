"""How large a history's digest is, and whether each of its lines can be cited. Nothing is stored.

usage: HOME=THROWAWAY python benchmarks/digest.py PROJECT_FOLDER
"""

import re
import sys
from collections import Counter
from pathlib import Path

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError
from beacon_core.learning.drafts import Citation
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.distilling.digest import Digest
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.memory.distilling.quotes import Quotes
from beacon_core.memory.distilling.unread import Choice


def citations(text):
    """Yield the speaker and a citation of the opening of each numbered line."""
    source = ""
    for line in text.splitlines():
        if heading := re.match(r"#+ ((?:session|note):\S+?),?(?: |$)", line):
            source = heading[1]
        elif found := re.match(r"(#\d+) (?:(person|agent|task|note)(?: \(continued\))?: )?(.*)", line):
            words = max(re.split(r"\[…\]|…", found[3]), key=len).strip()[:120]
            if len(words) > 20:
                yield found[2] or "call", Citation(source + found[1], words)


def main(folder):
    beacon = Beacon(Environment.current(), lambda message: print(message, file=sys.stderr))
    beacon.sync()
    with beacon.index() as index, beacon.store() as store:
        history = ProjectHistory(beacon, index, store, beacon.scope(beacon.project_at(folder), store, index))
        digest, quotes = Digest(history, Choice(again=True)), Quotes(history)
        estimate, sizes, lines, refused = digest.waiting().tokens, [], Counter(), 0
        while (part := digest.next_part()).id:
            sizes.append(len(part.text.encode()))
            for speaker, citation in citations(part.text):
                lines[speaker] += 1
                try:
                    quotes.evidence([citation], is_correction=False)
                except BeaconError as error:
                    refused += 1
                    print(error, file=sys.stderr)
        sessions = history.sessions_among(history.traces)
    print(f"{sessions} sessions, {len(sizes)} parts of at most {max(sizes):,} bytes, {sum(sizes):,} in all")
    print(f"{max(sum(sizes) - 60_000, 0) / sessions:,.0f} bytes a session beyond 60 KB; estimated {estimate:,} tokens")
    print(f"{lines.total() - refused:,} of {lines.total():,} lines could be cited: {dict(lines)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
