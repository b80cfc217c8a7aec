"""`memory audit` against the code."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ask, fake_token, remember, run

FILES = {
    ".gitignore": "*.secret\n/site/\n!\n",
    ".gitmodules": '[submodule "x"]\n\tpath = libs/core\n',
    ".lint.yaml": "",
    "README.md": "",
    "Makefile": "BIN := shop\nbuild test:\n$(BIN): main.o\ndocs-%:\n",
    "config/app.toml.example": "",
    "docs/guide.md": "",
    "libs/own.py": "",
    "scripts/seed.sh": "",
    "src/shop/cart.py": "",
    "src/shop/api/routes.py": "",
    "tests/test_cart.py": "",
    "web/.gitignore": "schema.ts\n",
    "web/package.json": json.dumps({"name": "@shop/site", "scripts": {"dev": "", "gen:types": ""}}),
    "web/src/app.ts": "",
    "admin/package.json": json.dumps({"scripts": {"lint": ""}}),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def audited(folder, text, name="AGENTS.md", code=1):
    write(folder, FILES | {name: text})
    return ask("memory", "audit", "--code-only", code=code)["findings"]


@pytest.mark.parametrize(
    ("text", "line", "subject"),
    [
        ("Prices are worked out by `src/shop/price.py:12`.", 1, "src/shop/price.py"),
        ("One line.\nAnother, and\nsee docs/setup.md for more.", 3, "docs/setup.md"),
        ("---\nglobs: x\n---\n<rules>\nThe [guide](manual/start.md#top) helps.\n</rules>", 5, "manual/start.md"),
        ("@docs/style.md", 1, "docs/style.md"),
        ("Before writing a test, read `TESTING.md`.", 1, "TESTING.md"),
        ("The linter takes `.lint.yml`.", 1, ".lint.yml"),
        ("Run `tools/reset.sh` first.", 1, "tools/reset.sh"),
        ("## Code (`src/`)\n- `shop/api`: routes\n- `shop/jobs`: workers\n- `shop/cart.py`: carts", 3, "shop/jobs"),
        ("| Folder | Job |\n|--|--|\n| `docs/` | a |\n| `web/` | b |\n| `infra/` | c |", 5, "infra/"),
        ("```\nshop/\n├── docs/\n│   ├── guide.md\n│   └── faq.md  # Help\n└── web/\n```", 5, "shop/docs/faq.md"),
        ("```\nsrc/\n  shop/\n    cart.py\n    api/\n    jobs/\n      mail.py\n```", 6, "src/shop/jobs/"),
        ("```sh\nuv run python scripts/load.py --all\n```", 2, "scripts/load.py"),
        ("`cd web && node src/serve.ts`", 1, "src/serve.ts"),
        ("`cd frontend && npm run dev`", 1, "frontend/"),
        ("```sh\npytest tests/unit/\n```", 2, "tests/unit/"),
        ("Do not commit before you run `make lint`.", 1, "make lint"),
        ("```console\n$ make -j 4 build \\\n    check\nmake nothing\n```", 2, "make -j 4 build check"),
        ("Run `npm run codegen` to generate the client.", 1, "npm run codegen"),
        ("`cd web && pnpm lint`", 1, "pnpm lint"),
        ("`pnpm --filter @shop/site gen:api`", 1, "pnpm --filter @shop/site gen:api"),
        ("`just test`", 1, "just test"),
    ],
)
def test_what_is_cited_and_is_not_there_is_found(shop, text, line, subject):
    assert [(each["line"], each["subject"]) for each in audited(shop, text)] == [(line, subject)]


QUIET = """\
`src/shop/cart.py::total`, `shop/api/`, `routes.py`, `Readme.md`, `src/shop/cart`,
`shop/cart.Cart` and [it](/docs/guide.md)
Use client/server and/or Node.js/React, and make sure that it is just right.
Tests match `tests/**/test_*.py`, `src/{a,b}.py`, `src/<feature>/index.py` and `$ROOT/src/x.py`.
See `src/path/to/file.py`, `tests/test_foo.py` and `src/shop/my_module.py`.
Keep a module small, e.g. `src/shop/tax.py` or `make tax`.
See https://example.com/docs/x.md, `example.com/docs/x.md`, [this](https://example.com/a.md) and [that](#top).
Use `net/http`, `@scope/pkg`, `shop.api.routes`, `console.log`, `response.json` and `application/json`.
See `src/key.secret`, `site/index.md`, `web/src/schema.ts`, `web/dist/app.js`, `libs/core/x.py` and `.env`.
Edit `config/app.toml`, `~/.shop/config.py`, `/etc/shop/x.py` and `../other/README.md`.
The build writes `docs/api.md`.
Create `docs/plan.md` first.
`docs/api.md` is generated.
Read `docs/notes.md` if it exists.
Never run `make deploy`, and do not use `scripts/wipe.sh`.
`src/shop/orders.py` was removed.
Avoid:\\n- `make deploy`\\n- `scripts/wipe.sh`
Name a branch `docs/fix/typo`.
In the upstream repository, see `src/core.py`.
```python\\nopen("src/data/x.py")\\n```
```\\nmake sure that it builds\\njust be careful\\n```
```sh\\npytest tests/test_orders.py::test_one\\ncat <<E\\nmake nothing\\nE\\n```
```sh\\n# For example:\\nmake nothing\\n```
```sh\\ngit clone https://example.com/x.git\\ncd x && ./install.sh\\n```
```\\nplugin/\\n├── manifest.py\\n├── hooks/\\n└── README.md\\n```
<!-- See `docs/gone.md` -->
`make shop docs-html`, `make <target>`, `make -f other.mk x`, `npm run lint`, `npm run x --if-present`
`npm install`, `pnpm vitest`, `yarn add x`, `bun test`, `mise install`, `task list`, `uv run ruff`, `pdm run pytest`
不要使用 `src/shop/orders.py`。
See `docs/gone.md`. <!-- beacon-audit: ignore -->
<!-- beacon-audit: ignore -->\\n```sh\\nmake a1\\nmake b2\\n```
"""


@pytest.mark.parametrize("text", QUIET.splitlines())
def test_what_is_not_meant_to_be_there_raises_no_alarm(shop, text):
    assert audited(shop, text.replace("\\n", "\n"), code=0) == []


def test_a_nested_file_cites_from_its_own_folder_or_the_root(shop):
    [found] = audited(shop, "See `src/app.ts`, [seed](../scripts/seed.sh) and `src/store.ts`.", "web/CLAUDE.md")
    problem = "`src/store.ts` does not exist"
    assert found == {
        "path": "web/CLAUDE.md", "line": 1, "subject": "src/store.ts", "kind": "missing_path", "problem": problem,
        "sessions": 0,
    }  # fmt: skip


def test_it_runs_in_ci_and_writes_nothing(shop, home):
    write(shop, FILES | {".cursor/rules/lint.mdc": "Rules\n\nSee `.lint.yml`.\n"})
    before = sorted(home.rglob("*"))
    line = ".cursor/rules/lint.mdc:3: `.lint.yml` does not exist; there is `.lint.yaml`\n"
    assert run("memory", "audit", "--code-only", code=1).stdout == line
    assert sorted(home.rglob("*")) == before
    assert run("memory", "audit", code=1).stdout == line


def test_it_says_when_there_was_nothing_to_read(shop, home, monkeypatch):
    assert run("memory", "audit").stdout == f"No instruction files in {shop}.\n"
    monkeypatch.chdir(home)
    assert "give --project" in run("memory", "audit", code=1).stderr


def test_the_pin_block_is_left_to_check(shop, session):
    write(shop, FILES | {"AGENTS.md": "See `docs/gone.md`.\n"})
    run("memory", "pin", remember(session, "Seed", "Run `scripts/seed.sh` first.")["id"], "--yes")
    (shop / "scripts/seed.sh").unlink()
    assert [each["subject"] for each in ask("memory", "audit", code=1)["findings"]] == ["docs/gone.md"]


def test_a_secret_in_a_command_is_not_printed(shop):
    [found] = audited(shop, f"Run `TOKEN={fake_token()} make deploy`.")
    assert found["subject"] == "TOKEN=[REDACTED] make deploy"


def test_a_file_that_cannot_be_parsed_is_a_warning(shop):
    write(shop, {"package.json": "{", "AGENTS.md": "Run `npm run lint`."})
    assert "the package scripts in the root cannot be read" in run("memory", "audit").stderr


PIECES = ["`", "```", "\n", " ", "- ", "| ", "# ", "├── ", "src/", "../", "/", ".", "x.py", "make ", "cd ", "&&",
          "[a](", ")", "\\", "'", "$ ", "@", "%00", "npm run ", "-C ", "<!--", "x" * 300, "uv run "]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_findings_on_its_own_lines(shop, text):
    found = audited(shop, f"See `docs/gone.md`.\n\n{text}")
    assert found[0]["line"] == 1
    assert all(each["line"] <= text.count("\n") + 3 for each in found)


TASKFILE = "includes:\n  db: ./db\ntasks:\n  build:\n    aliases: [b]\n"


@pytest.mark.parametrize(
    ("files", "commands", "cite", "gone"),
    [
        (
            {"justfile": "import 'more.just'\nmod db\nx := 'a'\nalias b := build\n", "more.just": "@build a='1':\n"},
            ["just build now", "just b", "just db::up"],
            "just build",
            "just x1",
        ),
        (
            {"Taskfile.yml": TASKFILE, "db/Taskfile.yml": "tasks:\n  up: {}\n"},
            ["task db:up", "task b build -- now"],
            "task db:up",
            "task db:down",
        ),
        (
            {"mise.toml": "[tasks.build]\nalias = 'b'\n", "mise-tasks/lint/go.sh": "x", ".mise/tasks/a/_default": "x"},
            ["mise run lint:go", "mise r b", "mise build", "mise run a"],
            "mise lint:go",
            "mise run lint:js",
        ),
        ({"pyproject.toml": "[tool.poe.tasks]\ngen = 'x'"}, ["uv run poe gen"], "poe gen", "uv run poe lint"),
        ({"pyproject.toml": "[tool.taskipy.tasks]\ngen = 'x'"}, ["task gen"], "task gen", "task lint"),
        ({"pyproject.toml": "[tool.pdm.scripts]\ngen = 'x'"}, ["pdm run gen"], "pdm gen", "pdm run lint"),
        (
            {"pyproject.toml": "[tool.hatch.envs.docs.scripts]\nbuild = 'x'"},
            ["hatch run docs:build", "hatch run docs:mkdocs"],
            "hatch docs:build",
            "hatch run docs:lint",
        ),
        ({"pixi.toml": "[feature.a.tasks]\ntest = 'x'"}, ["pixi run -e a test"], "pixi test", "pixi run lint"),
    ],
)
def test_audit_and_check_know_each_runner(shop, session, files, commands, cite, gone):
    write(shop, files | {"AGENTS.md": "\n".join(["```sh", *commands, gone, "```"])})
    [found] = ask("memory", "audit", code=1)["findings"]
    assert (found["subject"], found["kind"]) == (gone, "missing_task")
    assert remember(session, "Prepare", f"Run `{commands[0]}` first.")["cites"] == [cite]
    run("memory", "export")
    run("memory", "check")
    for name in files:
        (shop / name).unlink()
    assert f"{cite.split()[1]} no longer exists" in run("memory", "check", code=1).stdout


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "include $(SDK)/rules.mk\nall:\n"}, "make flash"),
        ({"Makefile": "NAMES := $(shell ls)\n$(NAMES):\n"}, "make flash"),
        ({"CMakeLists.txt": ""}, "make install"),
        ({"Taskfile.yml": "includes:\n  ci: https://example.com/t.yml\n"}, "task ci:lint"),
    ],
)
def test_a_task_that_may_be_defined_out_of_sight_raises_no_alarm(shop, files, command):
    write(shop, files | {"AGENTS.md": f"Run `{command}`."})
    assert ask("memory", "audit")["findings"] == []


def test_just_and_task_in_a_sentence_cite_nothing(shop, session):
    write(shop, {"justfile": "test:\n", "Taskfile.yml": TASKFILE})
    assert "cites" not in remember(session, "Prepare", "Then just test it, or let the task build it.")


@pytest.mark.parametrize(
    ("files", "read"),
    [
        ([".clinerules"], [".clinerules"]),
        (
            [".clinerules/a.txt", ".cline/rules/b.markdown", ".cline/rules/old/c.md"],
            [".cline/rules/b.markdown", ".clinerules/a.txt"],
        ),
        (["CONTEXT.md", "rules/a.md", "other/b.md"], ["CONTEXT.md", "rules/a.md"]),
        (["CONTEXT.md", "CLAUDE.md", "tests/fixtures/app/AGENTS.md"], ["CLAUDE.md"]),
        (["agents.md", "web/AGENTS.MD"], ["agents.md", "web/AGENTS.MD"]),
    ],
)
def test_it_reads_the_less_usual_files_that_harnesses_load(shop, files, read):
    write(shop, dict.fromkeys(files, "Text") | {"opencode.json": '{"instructions": ["rules/*.md", "https://x/y.md"]}'})
    assert sorted(map(str.lower, ask("memory", "audit")["files"])) == [each.lower() for each in read]


def test_a_document_that_opencodes_settings_list_gets_no_pin(shop, session, home):
    (home / ".config/opencode").mkdir(parents=True)
    write(shop, {"CONTRIBUTING.md": "Text\n", "opencode.json": '{"instructions": ["CONTRIBUTING.md"]}'})
    run("memory", "pin", remember(session, "Seed", "Seed first.")["id"], "--yes", "--harness", "opencode")
    assert ((shop / "CONTRIBUTING.md").read_text(), "Seed first" in (shop / "AGENTS.md").read_text()) == (
        "Text\n",
        True,
    )
