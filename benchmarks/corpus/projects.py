"""Invented repositories: their words, files, commands and failures."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass

COMMON = """the to a in of and is it for that this with not on be if we from as but when so then
should now test file error value name data type return result config user request path list check
update run add use set get new fix call function module string index key state client server
response query cache token session event handler context message field table schema build import
default option item count status time order service model route worker queue job retry timeout
batch stream buffer parse load save create delete read write send open close start stop init
validate format render fetch merge filter sort limit offset cursor page account invoice payment
customer migration column record payload header body version branch commit lock pool connection
socket thread task metric span logger fixture mock assert expected missing invalid empty before
after because instead only still already first last each every without between""".split()  # noqa: SIM905
SYLLABLES = [c + v + e for c in "bcdfghklmnprstv" for v in "aeiou" for e in ("", "n", "r", "l")]
DIRECTORIES = ["api", "auth", "core", "db", "jobs", "models", "net", "store", "sync", "ui", "util", "worker"]


@dataclass(frozen=True)
class Stack:
    """What one language's files, commands and failures look like. Each ``%s`` takes a word."""

    suffix: str
    code: tuple[str, ...]
    checks: tuple[str, ...]
    log: tuple[str, ...]
    failures: tuple[tuple[str, str], ...]  # (error text, command that repairs it)


PYTHON = Stack(
    ".py",
    ("def %s(%s, %s=None):", "    %s = self.%s(%s)", "    if not %s.%s:", "        return %s",
     "    for %s in %s.%s():", "from %s.%s import %s", "    # %s %s %s %s %s",
     '        raise ValueError("%s %s %s")', ""),
    ("uv run pytest -x tests/test_%s.py", "uv run pytest -k %s", "uv run mypy src/%s"),
    ("tests/test_%s.py::test_%s PASSED", "INFO     %s.%s: %s %s %s", "DEBUG    %s %s=%s"),
    (("E   ModuleNotFoundError: No module named '%s'", "uv sync --all-extras"),
     ('psycopg.errors.UndefinedTable: relation "%s" does not exist', "uv run alembic upgrade head"),
     ("E   AttributeError: 'NoneType' object has no attribute '%s'", "")),
)  # fmt: skip
TYPESCRIPT = Stack(
    ".ts",
    ("export async function %s(%s: %s) {", "  const %s = await %s.%s(%s);", "  if (!%s?.%s) {",
     "    return { %s, %s };", "  }", "}", 'import { %s } from "../%s/%s";', "  // %s %s %s %s",
     '    throw new Error("%s %s");', ""),
    ("pnpm vitest run %s", "pnpm tsc --noEmit -p packages/%s", "pnpm --filter %s build"),
    (" ✓ src/%s/%s.test.ts > %s %s", "transforming %s/%s.ts", "stdout | %s %s %s"),
    (("Error: Cannot find module '@app/%s'", "pnpm install --frozen-lockfile"),
     ("error TS2305: Module './generated' has no exported member '%s'.", "pnpm codegen"),
     ("TypeError: Cannot read properties of undefined (reading '%s')", "")),
)  # fmt: skip
GO = Stack(
    ".go",
    ("func (s *%s) %s(ctx context.Context, %s string) error {", "\t%s, err := s.%s.%s(ctx)",
     "\tif err != nil {", '\t\treturn fmt.Errorf("%s %s: %%w", err)', "\t}", "}",
     "\tfor _, %s := range %s.%s {", "// %s %s %s %s %s", ""),
    ("go test ./internal/%s/...", "go test -race -run %s ./...", "make build-%s"),
    ("=== RUN   Test_%s/%s", "--- PASS: Test_%s (0.01s)", "    %s_test.go:41: %s %s %s"),
    (("missing go.sum entry for module providing package example.com/%s", "go mod tidy"),
     ("%s: dial tcp 127.0.0.1:5432: connect: connection refused", "docker compose up -d db"),
     ("./server.go:88:14: undefined: %s", "")),
)  # fmt: skip
PROJECTS = {
    "billing-api": PYTHON, "storefront": TYPESCRIPT, "gateway": GO, "etl": PYTHON,
    "admin-ui": TYPESCRIPT, "scheduler": GO, "ranker": PYTHON, "design-kit": TYPESCRIPT,
    "infra-cli": GO, "docs-tools": PYTHON,
}  # fmt: skip


def zipf_table(items: Sequence[str], scale: int) -> list[str]:
    """Repeat item ``r`` about ``scale / r`` times, so that a uniform draw follows Zipf's law."""
    table: list[str] = []
    for rank, item in enumerate(items, 1):
        table += [item] * max(1, round(scale / rank))
    return table


@dataclass(frozen=True)
class Project:
    """One repository; the three lists are Zipf tables."""

    name: str
    stack: Stack
    words: list[str]
    names: list[str]
    files: list[str]
    parent: str = "/home/dev"

    @property
    def cwd(self) -> str:
        return f"{self.parent}/{self.name}"


def make_projects(rng: random.Random) -> list[Project]:
    """Build projects that share prose words but have their own identifiers and paths."""
    coined = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))) for _ in range(30_000)]
    vocabulary = list(dict.fromkeys(COMMON + coined))
    words = zipf_table(vocabulary, 30_000)
    stems = vocabulary[COMMON.index("test") :]
    stem_table = zipf_table(stems, 30_000)
    projects = []
    for name, stack in PROJECTS.items():
        names = []
        for _ in range(20_000):
            head, *rest = rng.choices(stem_table, k=rng.choice((1, 2, 2, 3)))
            tail = [f"_{part}" if stack is PYTHON else part.title() for part in rest]
            names.append(head + "".join(tail))
        names = list(dict.fromkeys(names))
        files = [f"src/{rng.choice(DIRECTORIES)}/{stem}{stack.suffix}" for stem in names[:400]]
        projects.append(Project(name, stack, words, zipf_table(names, 15_000), zipf_table(files, 400)))
    return projects
