"""What happens in an invented session, whichever harness records it."""

from __future__ import annotations

import base64
import json
import os
import random
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from corpus.projects import Project

Record = dict[str, object]
Place = Literal["prompt", "error"]

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)
SPAN_DAYS = 180
FAILURE_RATE = 0.25  # of test and build runs; reads and searches do not fail


def skewed(rng: random.Random, median: float, cap: int) -> int:
    """Draw a log-normal count between 1 and ``cap``."""
    return max(1, min(cap, round(median * rng.lognormvariate(0, 0.9))))


@dataclass
class Plant:
    """A term found in one session only; ``offset`` is its position in the prompt or output."""

    term: str
    where: Place
    deep: bool  # whether a long stretch of text comes before it
    harness: str = ""
    session: str = ""
    cwd: str = ""
    file: str = ""
    offset: int = -1


@dataclass
class Summary:
    """What was written. ``tool_output_bytes`` counts whole lines that hold a tool's result."""

    seed: int
    sessions: int = 0
    bytes: int = 0
    tool_output_bytes: int = 0
    records: int = 0
    prompts: int = 0
    commands: int = 0
    failed_commands: int = 0
    planted: list[Plant] = field(default_factory=list)
    by_folder: dict[str, int] = field(default_factory=dict)  # sessions in each repository


class Session(ABC):
    """Plays one invented session; a subclass records it in a harness's format."""

    harness: str

    def __init__(self, rng: random.Random, project: Project, summary: Summary) -> None:
        self.rng, self.project, self.summary = rng, project, summary
        self.start = self.now = FIRST_DAY + timedelta(seconds=rng.uniform(0, SPAN_DAYS * 86_400))
        self.id = self.new_uuid()
        self.branch = rng.choice(("main", "main", self.fill("fix/%s"), self.fill("feat/%s")))
        self.lines: list[bytes] = []
        self.size = 0

    @abstractmethod
    def path(self) -> Path:
        """Return the transcript's path, relative to HOME."""

    @abstractmethod
    def prompt(self, text: str) -> None: ...

    @abstractmethod
    def think(self) -> None: ...

    @abstractmethod
    def say(self, text: str, *, final: bool = False) -> None: ...

    @abstractmethod
    def shell(self, command: str, output: str, exit_code: int) -> None: ...

    @abstractmethod
    def read(self, file: str, content: str) -> None: ...

    @abstractmethod
    def edit(self, file: str, old: str, new: str) -> None: ...

    def emit(self, record: Record, *, tool_output: bool = False) -> None:
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        self.lines.append(line)
        self.size += len(line)
        self.summary.tool_output_bytes += len(line) * tool_output

    def save(self, home: Path) -> None:
        path = home / self.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines))
        os.utime(path, (self.now.timestamp(),) * 2)

    def tick(self) -> str:
        self.now += timedelta(seconds=self.rng.expovariate(0.4))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def new_uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def opaque(self, length: int) -> str:
        return base64.b64encode(self.rng.randbytes(length), b"Aa").decode()[:length]

    def fill(self, template: str) -> str:
        return template % tuple(self.rng.choices(self.project.names, k=template.count("%s")))

    def block(self, templates: Sequence[str], lines: int) -> str:
        return self.fill("\n".join(self.rng.choices(templates, k=lines)))

    def file(self) -> str:
        return self.rng.choice(self.project.files)

    def prose(self, length: int) -> str:
        words = self.rng.choices(self.project.words, k=length + 3)
        for at in range(7, len(words), 13):
            words[at] = self.fill("`%s`.") if at % 3 else self.file()
        return words[0].title() + " " + " ".join(words[1:]).rstrip(".") + "."

    def run(self, command: str, output: str, exit_code: int = 0) -> None:
        self.summary.commands += 1
        self.summary.failed_commands += exit_code != 0
        self.shell(command, output, exit_code)

    def ask(self, plant: Plant | None = None) -> None:
        text = self.prose(600 if plant and plant.deep else skewed(self.rng, 22, 600))
        if plant:
            text += f" Also look at {plant.term} please."
            plant.offset = text.index(plant.term)
        self.summary.prompts += 1
        self.now += timedelta(seconds=self.rng.expovariate(1 / 120))
        self.prompt(text)

    def change(self) -> None:
        old, new = (self.block(self.project.stack.code, skewed(self.rng, 6, 80)) for _ in "ab")
        self.edit(self.file(), old, new)

    def check(self, plant: Plant | None = None) -> None:
        """Run a test or build. A failure is followed by its repair and a passing rerun."""
        rng, stack = self.rng, self.project.stack
        command = self.fill(rng.choice(stack.checks))
        if plant or rng.random() < FAILURE_RATE:
            error, repair = rng.choice(stack.failures)
            length = (300 if plant.deep else 2) if plant else skewed(rng, 30, 500)
            message = error % plant.term if plant else self.fill(error)
            output = f"{self.block(stack.log, length)}\n{self.file()}:{rng.randint(1, 400)}:\n"
            output += f"{message}\nFAIL"
            if plant:
                plant.offset = output.index(plant.term)
            self.run(command, output, rng.choice((1, 1, 1, 2)))
            self.say(self.prose(skewed(rng, 18, 120)))
            if repair:
                self.run(repair, self.prose(12))
            else:
                self.change()
        count = skewed(rng, 35, 500)
        self.run(command, f"{self.block(stack.log, count)}\n{count} passed in {rng.random():.2f}s")

    def step(self) -> None:
        rng, code = self.rng, self.project.stack.code
        if rng.random() < 0.3:
            self.think()
        if rng.random() < 0.25:
            self.say(self.prose(skewed(rng, 18, 120)))
        roll = rng.random()
        if roll < 0.42:
            self.read(self.file(), self.block(code, skewed(rng, 160, 1_200)))
        elif roll < 0.60:
            hits = self.block(code, skewed(rng, 30, 350)).splitlines()
            listing = "\n".join(f"{self.file()}:{rng.randint(1, 600)}:{hit}" for hit in hits)
            self.run(self.fill("rg -n '%s|%s' src"), listing)
        elif roll < 0.66:
            count = skewed(rng, 15, 100)
            log = "\n".join(f"{rng.getrandbits(28):07x} {self.prose(4)}" for _ in range(count))
            self.run(f"git log --oneline -{count}", log)
        elif roll < 0.82:
            self.change()
        else:
            self.check()

    def play(self, target_bytes: int, plants: Sequence[Plant]) -> None:
        """Record turns until the transcript reaches about ``target_bytes``."""
        waiting = list(plants)
        while True:
            plant = waiting.pop() if waiting else None
            self.ask(plant if plant and plant.where == "prompt" else None)
            for _ in range(skewed(self.rng, 7, 80)):
                self.step()
                if self.size >= target_bytes:
                    break
            if plant and plant.where == "error":
                self.check(plant)
            self.say(self.prose(skewed(self.rng, 90, 700)), final=True)
            if self.size >= target_bytes and not waiting:
                return
