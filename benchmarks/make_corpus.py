#!/usr/bin/env python3
"""Write a synthetic Claude Code and Codex history for benchmarks.

    make_corpus.py HOME --sessions N [--seed S] [--projects P] [--word W]

Half the sessions go to HOME/.claude/projects and half to HOME/.codex/sessions, the latter split
evenly between the older and the newer rollout format. Sizes are log-normal with a mean of about
500 kB. They ran in ten repositories, which are made in HOME/code. The same arguments give the same
bytes. A JSON summary goes to standard output, with planted terms that each occur in exactly one session.
With --word, a tenth of all words and identifiers are W.

With --projects the history is wide instead: short Claude Code sessions, shared evenly between P
repositories in HOME/code, in which a command fails and is repaired.

The record shapes follow real recordings, but the text is nonsense with a Zipf word distribution:
use it to measure speed, size and coverage, never ranking or lesson quality.
"""

from __future__ import annotations

import argparse
import json
import random
from dataclasses import asdict, replace
from pathlib import Path

from corpus.claude import ClaudeSession
from corpus.codex import CodexSession, PaginatedCodexSession
from corpus.projects import SYLLABLES, Project, make_projects
from corpus.session import Place, Plant, Summary

MEAN_BYTES = 500_000
SIZE_SIGMA = 1.3


def plan_plants(rng: random.Random, sessions: int) -> dict[int, list[Plant]]:
    """Map session numbers to terms: per harness, a shallow and a deep one in each place.

    Terms start with "zq", which no other word does.
    """
    places: tuple[Place, ...] = ("prompt", "error")
    plan: dict[int, list[Plant]] = {}
    syllables = iter(rng.sample(SYLLABLES, 32))
    for parity in range(min(2, sessions)):
        for where in places:
            for deep in (False, True):
                term = "zq" + "".join(next(syllables) for _ in range(4))
                number = rng.randrange(parity, sessions, 2)
                plan.setdefault(number, []).append(Plant(term, where, deep))
    return plan


def on_disk(project: Project, home: Path) -> Project:
    """Make a repository for the project in ``home``, and return the project as it is there."""
    project = replace(project, parent=str(home.absolute() / "code"))
    (git := Path(project.cwd, ".git")).mkdir(parents=True)
    (git / "HEAD").write_text("ref: refs/heads/main\n")
    (git / "config").write_text(f'[remote "origin"]\n\turl = https://example.com/acme/{project.name}.git\n')
    return project


def dense_in(word: str, project: Project) -> Project:
    """Return the project with ``word`` as a tenth of its words and identifiers."""
    words, names = ([*table, *[word] * (len(table) // 9)] for table in (project.words, project.names))
    return replace(project, words=words, names=names)


def write_corpus(home: Path, sessions: int, seed: int, word: str) -> Summary:
    """Write ``sessions`` transcripts under ``home`` and describe them."""
    rng = random.Random(seed)
    summary = Summary(seed)
    projects = [on_disk(dense_in(word, each) if word else each, home) for each in make_projects(rng)]
    popularity = [1 / rank for rank in range(1, len(projects) + 1)]
    weights = [rng.lognormvariate(0, SIZE_SIGMA) for _ in range(sessions)]
    scale = MEAN_BYTES * sessions / sum(weights)
    plan = plan_plants(rng, sessions)
    formats = (ClaudeSession, PaginatedCodexSession, ClaudeSession, CodexSession)
    for number, weight in enumerate(weights):
        session = formats[number % len(formats)](rng, rng.choices(projects, popularity)[0], summary)
        plants = plan.get(number, [])
        session.play(round(weight * scale), plants)
        session.save(home)
        for plant in plants:
            plant.harness, plant.session = session.harness, session.id
            plant.cwd, plant.file = session.project.cwd, session.path().as_posix()
        summary.planted += plants
        summary.by_folder[session.project.cwd] = summary.by_folder.get(session.project.cwd, 0) + 1
        summary.sessions += 1
        summary.bytes += session.size
        summary.records += len(session.lines)
    return summary


def write_wide_corpus(home: Path, sessions: int, seed: int, repositories: int) -> Summary:
    """All of a repository's sessions meet the same failure, so each repository has a pattern."""
    rng = random.Random(seed)
    summary = Summary(seed)
    kinds = make_projects(rng)
    for number in range(repositories):
        kind = kinds[number % len(kinds)]
        project = on_disk(replace(kind, name=f"{kind.name}{number}"), home)
        word = rng.choice(project.names)
        command = project.stack.checks[0].replace("%s", word)
        error, repair = next(each for each in project.stack.failures if each[1])
        for _ in range(number, sessions, repositories):
            session = ClaudeSession(rng, project, summary)
            session.ask()
            session.run(command, f"{error % word}\nFAIL", 1)
            session.run(repair, "done")
            session.run(command, "12 passed in 0.31s")
            session.say(session.prose(10), final=True)
            session.save(home)
            summary.sessions += 1
            summary.bytes += session.size
            summary.records += len(session.lines)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic Claude Code and Codex history.")
    parser.add_argument("home", type=Path, metavar="HOME", help="a throwaway home directory")
    parser.add_argument("--sessions", type=int, required=True, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("--projects", type=int, metavar="P")
    parser.add_argument("--word", default="", metavar="W")
    args = parser.parse_args()
    if args.sessions < 1 or (args.projects is not None and args.projects < 1):
        parser.error("--sessions and --projects must be at least 1")
    for store in (".claude", ".codex"):
        if (args.home / store).exists():
            parser.error(f"{args.home / store} exists; refusing to mix with another history")
    if args.projects:
        summary = write_wide_corpus(args.home, args.sessions, args.seed, args.projects)
    else:
        summary = write_corpus(args.home, args.sessions, args.seed, args.word)
    print(json.dumps(asdict(summary), indent=2))


if __name__ == "__main__":
    main()
