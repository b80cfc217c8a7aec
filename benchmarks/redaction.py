"""Measure the default redactor: what it hides, what it spoils, and how fast it is.

BEACON_SHARED_DIR=DIR python benchmarks/redaction.py [--seed N] [--show]
"""

import argparse
import gzip
import json
import os
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import re2
from planted_secrets import ALNUM, Planted, characters, planted, private_key

from beacon_core import Environment, Redactor
from beacon_core.builtin.redactor import beacon_redactors
from beacon_core.text.cleaning import plain
from beacon_core.text.redaction import Redaction

# Encrypted reasoning and signatures, which no normalizer passes on.
OPAQUE_FIELDS = frozenset(("signature", "encrypted_content", "reasoningOpaque", "encryptedContent"))
SHORT = 200


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from strings(each)
    elif isinstance(value, dict):
        yield from strings([each for key, each in value.items() if key not in OPAQUE_FIELDS])


def records(content: str) -> Iterator[object]:
    """JSON documents one after another, with or without newlines between them."""
    decoder, position = json.JSONDecoder(), 0
    while (position := content.find("{", position)) >= 0:
        record, position = decoder.raw_decode(content, position)
        yield record


def corpus_fields(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*.gz")):
        for record in records(gzip.decompress(path.read_bytes()).decode()):
            yield from filter(None, map(plain, strings(record)))


def report_planted(redact: Redaction, name: str, cases: Sequence[Planted], show: bool) -> None:
    results = [(each, redact(each.text)) for each in cases]
    missed = [(each, result) for each, result in results if not each.is_gone(result)]
    print(f"{name} fully gone: {1 - len(missed) / len(cases):.2%} of {len(cases):,} (target 99%)")
    print(f"  missed: {dict(Counter(each.kind for each, _ in missed).most_common())}")
    print(f"  changed by a second run: {sum(redact(result) != result for _, result in results)}")
    for each, result in missed if show else ():
        print(f"    {each.kind}: {result[:200]!r}")


def report_changed(redactor: Redactor, fields: Sequence[str], show: bool) -> None:
    """Count distinct lines, so that the ids and type names that every record repeats do not dilute the share."""
    lines = {line for field in fields for line in field.split("\n") if line.strip()}
    changed: dict[str, str] = {}
    for field in set(fields):
        for start, end in redactor.spans(field):
            first, last = field.rfind("\n", 0, start) + 1, field.find("\n", end)
            for line in field[first : last if last >= 0 else None].split("\n"):
                changed[line] = f"{field[max(first, start - 50) : start]}«{field[start:end][:70]}»{field[end:][:15]}"
    print(f"{redactor.name}: {len(changed):,} of {len(lines):,} distinct lines changed", end=" ")
    print(f"({len(changed) / len(lines):.3%}; target at most 1%)")
    for excerpt in sorted(set(changed.values())) if show else ():
        print(f"    {excerpt!r}")


def seconds(function: Callable[[str], object], texts: Sequence[str]) -> float:
    def once() -> float:
        started = time.process_time()
        for text in texts:
            function(text)
        return time.process_time() - started

    return min(once() for _ in range(3))


def report_speed(redactor: Redactor, fields: Sequence[str]) -> None:
    """The floor is one RE2 DFA pass that finds nothing."""
    nothing = re2.Set.SearchSet()
    nothing.Add(r"[\x00\x01]\x02")
    nothing.Compile()
    megabytes = sum(len(field.encode()) for field in fields) / 1e6
    short = [field for field in fields if len(field) <= SHORT]
    took, floor = seconds(redactor.spans, fields), seconds(nothing.Match, fields)
    print(f"all {len(fields):,} fields, {megabytes:.0f} MB: {megabytes / took:.0f} MB/s, {took / floor:.1f}x floor")
    took, floor = seconds(redactor.spans, short), seconds(nothing.Match, short)
    print(f"fields up to {SHORT} characters: {took / len(short) * 1e6:.2f} µs a call, {took / floor:.1f}x floor")


def adversarial(size: int) -> dict[str, str]:
    rng = random.Random(0)
    units = {
        "one letter": "a",
        "chained labels": "token=",
        "labels with code": "token=f(",
        "unclosed quotes": 'password="$A ',
        "backslashes": "\\",
        "URL starts": "x://a:",
        "at signs": "a@",
        "JWT starts": "eyJ",
        "mixed shapes": f"eyJ-SK{'a1' * 16}-x:thin:a/b@",
        "key prefixes": "sk-",
        "BEGIN lines": private_key(rng)[0] + "\n",
        "flags": "curl -u ",
        "cookies": "cookie: a=$B;",
        "operands": "htpasswd -b ",
        "pipes": "echo a | sudo -S ",
        "redis": "redis-cli x ",
        "colons": "a:5432:",
        "form fields": "fill('password ",
        "open fields": "password.fill(a) token ",
        "translated labels": "密码：",
    }
    texts = {name: unit * (size // len(unit)) for name, unit in units.items()}
    texts["one random token"] = characters(rng, ALNUM, size)
    texts["distinct secrets"] = "".join(f"token={characters(rng, ALNUM, 13)}\n" for _ in range(size // 20))
    return texts


def report_growth(redact: Redaction) -> None:
    print("adversarial input, both redactors: ms for 100 kB, ms for 400 kB, growth (4 is linear)")
    small, large = adversarial(100_000), adversarial(400_000)
    for name in small:
        first, second = seconds(redact, [small[name]]), seconds(redact, [large[name]])
        print(f"  {name:18} {first * 1e3:8.1f} {second * 1e3:8.1f} {second / first:5.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each miss and each changed line")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        secrets, personal = beacon_redactors(Environment(home=Path(home)))
    for name, indirect in (("planted secrets", False), ("planted passwords with no English label before them", True)):
        cases = list(planted(options.seed, 20_000, indirect=indirect))
        report_planted(Redaction([secrets]), name, cases, options.show)
    if shared := os.environ.get("BEACON_SHARED_DIR"):
        fields = list(corpus_fields(Path(shared) / "corpus"))
        report_changed(secrets, fields, options.show)
        report_changed(personal, fields, options.show)
        report_speed(secrets, fields)
    else:
        print("set BEACON_SHARED_DIR to measure changed lines and speed on real transcripts")
    report_growth(Redaction([secrets, personal], outbound=True))


if __name__ == "__main__":
    main()
