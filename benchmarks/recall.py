"""Recall quality on a fictional, model-labelled set of 100 lessons and 110 queries, beside simpler matchers."""

import json
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import Stemmer

from beacon_core import Lesson, Memory, Project, keyword_matches

DATA = json.loads(Path(__file__).with_name("recall.json").read_text(encoding="utf-8"))
STEMMER = Stemmer.Stemmer("english")
# A lesson's key is its label, so it is not indexed.
KEYS = {f"memory_{number:032x}": each["key"] for number, each in enumerate(DATA["lessons"])}
MEMORIES = [
    Memory(
        id=name,
        candidate_id="",
        lesson=Lesson(
            **{field: each[field] for field in ("kind", "title", "body", "applicability")}, tags=tuple(each["tags"])
        ),
        project=Project(),
        created_at="",
        updated_at="",
    )
    for name, each in zip(KEYS, DATA["lessons"], strict=True)
]
TEXTS = {m.id: " ".join((m.lesson.title, m.lesson.applicability, m.lesson.body, *m.lesson.tags)) for m in MEMORIES}
Matcher = Callable[[str], list[tuple[str, bool | None]]]
"""From a query to memory ids, best first, each with whether it is strong."""


def all_terms(query):
    """The original Beacon's: every word is a substring of the kind, title or body."""
    texts = {m.id: f"{m.lesson.kind} {m.lesson.title} {m.lesson.body}".lower() for m in MEMORIES}
    return [(name, None) for name, text in texts.items() if all(word in text for word in query.lower().split())]


def fts5(query):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE lessons USING fts5(id UNINDEXED, text, tokenize=porter)")
    database.executemany("INSERT INTO lessons VALUES (?, ?)", TEXTS.items())
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    return [(row[0], None) for row in database.execute("SELECT id FROM lessons(?) ORDER BY rank", (words,))]


def split_bm25(query):
    def split(text):
        return STEMMER.stemWords([word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)])

    documents = {name: Counter(split(text)) for name, text in TEXTS.items()}
    mean = sum(each.total() for each in documents.values()) / len(documents)
    scores: Counter[str] = Counter()
    for word in set(split(query)):
        holders = [name for name, each in documents.items() if word in each]
        rarity = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
        for name in holders:
            found = documents[name][word]
            scores[name] += rarity * found * 2.2 / (found + 1.2 * (0.25 + 0.75 * documents[name].total() / mean))
    return [(name, None) for name, _ in scores.most_common()]


def ranked(rank) -> Matcher:
    return lambda query: [(m.memory_id, m.strong) for m in sorted(rank(query, MEMORIES), key=lambda m: -m.score)]


def row(name: str, matcher: Matcher) -> str:
    results = [(each, matcher(each["text"])[:5]) for each in DATA["queries"]]
    hits = [
        (each["type"], [strong for found, strong in top if KEYS[found] in each["relevant"]])
        for each, top in results
        if each["relevant"]
    ]
    shares = [[bool(found) for kind, found in hits if wanted in (kind, "")] for wanted in ("", *kinds())]
    if any(strong is not None for _, top in results for _, strong in top):
        shares.append([any(found) for _, found in hits if found])
        shares.append([any(strong for _, strong in top) for each, top in results if not each["relevant"]])
    cells = [f"{sum(each) / len(each):.0%}" for each in shares] + [""] * 2
    return "| " + " | ".join([name, *cells[: len(kinds()) + 3]]) + " |"


def kinds() -> list[str]:
    return list(dict.fromkeys(each["type"] for each in DATA["queries"] if each["relevant"]))


def main() -> None:
    matchers = {
        "All terms (the original Beacon)": all_terms,
        "Plain FTS5": fts5,
        "BM25, identifiers split": split_bm25,
        "Beacon": ranked(keyword_matches),
    }
    print("| Matcher | hit@5 | " + " | ".join(kinds()) + " | Hits that are strong | Strong with no answer |")
    print("|---" + "|--:" * (len(kinds()) + 3) + "|")
    for name, matcher in matchers.items():
        print(row(name, matcher))


if __name__ == "__main__":
    main()
