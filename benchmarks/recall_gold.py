"""Recall of the lessons that real histories hold, for the tasks and errors that their gold files list.

usage: recall_gold.py [--missed] [--one-kind] [NAME ...]

The gold files are read from $BEACON_SHARED_DIR/histories. Each is stored as a project of its own, and then all as one.
"""

import argparse
import json
import random
import re
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stage import shared

from beacon_core import Environment, Lesson
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.lessons import Wording
from beacon_core.memory.recall import serving

DEVELOP = ("cli", "git-sync", "code-insights", "oh-my-posh", "agentmux", "cee", "bmad-module-skill-forge")


class Gold(NamedTuple):
    label: str
    lesson: Lesson
    tasks: list[str]
    errors: list[str]


class Outcome(NamedTuple):
    label: str
    is_error: bool
    in_top_five: bool
    in_reply: bool
    strong: bool
    other_strong: bool
    listed: int


def read_gold(name: str, one_kind: bool) -> Iterator[Gold]:
    """A gold lesson is one text with no evidence, so its first sentence serves as the title and no signature helps."""
    for each in json.loads((shared("histories") / f"{name}.gold.json").read_text(encoding="utf-8"))["lessons"]:
        said = each["class"] == "said"
        sentence = re.split(r"(?<=[.;]) ", each["lesson"])[0]
        lesson = Lesson(
            kind="correction" if said and not one_kind else "gotcha",
            title=textwrap.shorten(sentence, 80, placeholder=""),
            body=each["lesson"],
        )
        # What a person said has only tasks for queries. Any other lesson has a task, and then its error.
        tasks = len(each["recall"]) if said else 1
        yield Gold(f"{name}/{each['key']}", lesson, each["recall"][:tasks], each["recall"][tasks:])


def outcomes(lessons: list[Gold], project_name: str) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as home:
        beacon = Beacon(Environment(home=Path(home), variables={"BEACON_DISABLE_PLUGINS": "recall_semantic"}), print)
        (project := Path(home, project_name)).joinpath(".git").mkdir(parents=True)
        ids = {}
        with beacon.reviewer() as reviewer:
            # Shuffled, since the newer of two lessons wins a tie.
            for each in random.Random(0).sample(lessons, len(lessons)):
                candidate = reviewer.create(each.lesson, beacon.project_at(project), [])
                ids[each.label] = reviewer.approve(candidate.id, Wording()).memory.id
        for each in lessons:
            for text in (*each.tasks, *each.errors):
                reply = serving.context(beacon, serving.Query(text=text, project=project))
                yield outcome(each.label, text in each.errors, ids[each.label], reply)


def outcome(label: str, is_error: bool, wanted: str, reply: dict) -> Outcome:
    listed = [each["id"] for each in (*reply["context"], *reply.get("also", ()))]
    strong = {each["id"] for each in reply["context"] if each["match"] == "strong"}
    return Outcome(
        label=label,
        is_error=is_error,
        in_top_five=wanted in listed[: reply["returned"]],
        in_reply=wanted.startswith(tuple(listed)),
        strong=wanted in strong,
        other_strong=bool(strong - {wanted}),
        listed=len(listed),
    )


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.0%} ({sum(flags)}/{len(flags)})" if flags else ""


def row(store: str, results: list[Outcome]) -> str:
    tasks, errors = [each for each in results if not each.is_error], [each for each in results if each.is_error]
    cells = (
        store,
        f"{sum(each.listed for each in results) / len(results):.0f}",
        share([each.in_top_five for each in tasks]),
        share([each.in_reply for each in tasks]),
        share([each.in_top_five for each in errors]),
        share([each.strong for each in errors]),
        share([each.other_strong for each in results]),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", default=DEVELOP, metavar="NAME")
    parser.add_argument("--missed", action="store_true", help="name the lessons that the one large project missed")
    parser.add_argument("--one-kind", action="store_true", help="store every lesson as a gotcha")
    arguments = parser.parse_args()
    gold = {name: list(read_gold(name, arguments.one_kind)) for name in arguments.names}
    everything = [each for lessons in gold.values() for each in lessons]
    apart = [each for name, lessons in gold.items() for each in outcomes(lessons, name)]
    together = list(outcomes(everything, "project"))
    print(
        "| Store | Lessons in a reply | Tasks: top five | Tasks: in the reply | Errors: top five | Errors: strong "
        "| Another lesson is strong |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    print(row(f"{len(gold)} projects apart", apart))
    print(row(f"All {len(everything)} lessons in one", together))
    for each in together if arguments.missed else ():
        if not (each.in_top_five if each.is_error else each.in_reply):
            print(f"missed for {'an error' if each.is_error else 'a task'}: {each.label}")


if __name__ == "__main__":
    main()
