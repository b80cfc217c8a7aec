import shutil

import pytest
import teammates
from support import Session, ask, remember, repository, run

from beacon_core import Environment
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.recall import serving

ERROR = "sqlite3.OperationalError: no such table: orders"


@pytest.fixture
def team(home, monkeypatch):
    return teammates.three(home, monkeypatch)


def test_a_lesson_goes_from_one_persons_session_to_anothers_agent_and_then_goes_stale(team):
    ana, ben, ci = team
    ana.sits_down()
    for _ in range(2):
        Session(ana.clone, "Private task").command("pytest", ERROR, 1).command("scripts/seed.sh").command("pytest")
    lesson = ("--kind", "workflow", "--title", "Seed before testing", "--body", "It needs data.")
    candidate = ana("candidates", "create", "--pattern", ana("patterns")["patterns"][0]["id"], *lesson)
    memory = ana("candidates", "approve", candidate["id"], "--body", f"Run {ana.clone}/scripts/seed.sh first.")[
        "memory"
    ]
    ana("export", "--redact")
    ana.sends(ben)
    text = ben.files[0].read_text()
    assert "Private task" not in text and str(ana.home) not in text

    def context():
        beacon = Beacon(Environment.current(), print)
        return serving.context(beacon, serving.Query(text=f"E   {ERROR}", project=ben.clone))["context"]

    [pending] = ben("import")["candidates"]
    assert context() == []
    ben("candidates", "approve", pending["id"])
    [entry] = context()
    assert (entry["id"], entry["match"], entry["why"]) == (memory["id"], "strong", "it is about this same error")
    assert "stale" not in entry
    assert ben("check")["problems"] == ben("export")["written"] == ben("import")["candidates"] == []
    (ben.clone / "scripts/seed.sh").unlink()
    assert context()[0]["stale"] == "scripts/seed.sh no longer exists"
    assert ci("check", "--project", ben.clone, code=1)["problems"][0]["memory_id"] == memory["id"]
    assert not (ci.home / ".beacon").exists()


def test_edits_travel_both_ways_and_are_never_overwritten(team):
    ana, ben, _ = team
    memory = ana.learns()
    ana.sends(ben)
    ben("import", "--approve")
    for title in ("Second wording", memory["title"], "Second wording"):
        ben("edit", memory["id"], "--title", title)
        assert ben("import")["candidates"] == []
        ben.sends(ana)
        assert "import" in ana("export", code=1)["problems"][0]["problem"]
        assert len(ana("import", "--approve")["candidates"]) == 1
        [mine] = ana("list")
        assert (mine["id"], mine["title"], mine["evidence"]) == (memory["id"], title, memory["evidence"])
    assert len(ana.files) == 1
    ana("forget", memory["id"], "--yes")
    assert ana("candidates", "list") == ana("import")["candidates"] == []
    assert ana.files == []


def test_supersession_is_carried_once_the_replacement_is_approved(team):
    ana, ben, newcomer = team
    old = ana.learns("Old", "way")
    ana.sends(ben)
    ben("import", "--approve")
    new = ana.learns("New", "method")
    ana("candidates", "supersede", old["id"], "--replacement", new["id"])
    ana.sends(ben)
    [pending] = ben("import")["candidates"]
    assert [each["title"] for each in ben("list")] == ["Old"]
    ben("candidates", "approve", pending["id"])
    assert [each["title"] for each in ben("list")] == ["New"]
    assert [each["title"] for each in newcomer("import", "--project", ben.clone)["candidates"]] == ["New"]


def test_files_edited_by_hand_import_the_same_and_broken_ones_are_named(team):
    ana, ben, _ = team
    memory = ana.learns("Mind: `this`", "One.\n<<<<<<< is a conflict marker", "--tag", "a,b")
    ana.sends(ben)
    [path] = ben.files
    text = path.read_text().replace("title:", "Title:").replace("tags:\n- a\n- b", "TAGS: a, b")
    path.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    (path.parent / "by-hand.md").write_text("---\nkind: Debugging pattern\n---\n# Mine\n\nText\n")
    (path.parent / "conflict.md").write_text("---\n<<<<<<< HEAD\ntitle: a\n=======\ntitle: b\n>>>>>>> x\n---\nText")
    (path.parent / "broken.md").write_text("---\ntags: [a\n---\nText")
    result = ben("import", "--approve", code=1)
    assert [each["path"].rpartition("/")[2] for each in result["problems"]] == ["broken.md", "conflict.md"]
    assert ben("show", memory["id"])["tags"] == ["a", "b"]
    assert {each["title"] for each in ben("list")} == {memory["title"], "Mine"}
    assert ben("export", code=1)["written"] == [str(path.parent / "by-hand.md")]


@pytest.mark.parametrize("change", ["edited", "superseded", "forgotten"])
def test_check_names_a_skill_whose_memory_changed(team, change):
    ana, _, ci = team
    memory, other = ana.learns(), ana.learns("Other", "one")
    ana("skills", "install", memory["id"])
    ana("export")
    assert ana("check") == ci("check", "--project", ana.clone) == {"problems": []}
    commands = {
        "edited": ("edit", memory["id"], "--body", "New"),
        "superseded": ("candidates", "supersede", memory["id"], "--replacement", other["id"]),
        "forgotten": ("forget", memory["id"], "--yes"),
    }
    ana(*commands[change])
    if change == "forgotten":
        assert list(ana.clone.rglob("SKILL.md")) == []
        return
    ana("export")
    problems = ana("check", code=1)["problems"]
    assert problems and all(change in each["problem"] and each["path"].endswith("SKILL.md") for each in problems)
    assert ci("check", "--project", ana.clone, code=1)["problems"] == problems


def test_only_what_existed_and_is_not_ignored_can_go_stale(session, shop):
    (shop / "web").mkdir()
    (shop / "web/package.json").write_text('{"scripts": {"gen:types": "x"}}')
    (shop / "Makefile").write_text("A := 1\nseed other: deps\n")
    (shop / ".gitignore").write_text(".env\n")
    (shop / ".env").write_text("")
    body = "Make sure of .env and nowhere/x.py. Run `make seed`, then `cd web && pnpm run gen:types`."
    memory = remember(session, "Prepare", body)
    assert memory["cites"] == ["make seed", "script gen:types web"]
    (shop / ".env").unlink()
    run("memory", "check")
    shutil.rmtree(shop / "web")
    (shop / "Makefile").write_text("other:\n")
    assert (
        "the make target seed, the package script gen:types in web no longer exist"
        in run("memory", "recall", "prepare").stdout
    )
    run("memory", "edit", memory["id"], "--body", "Run `make other`.")
    run("memory", "check")


@pytest.mark.parametrize(
    ("body", "cites"),
    [
        ("`pnpm --filter web codegen`", ["script codegen web"]),
        ("`yarn workspace @shop/site codegen`", ["script codegen web"]),
        ("`npm --prefix web run codegen`", ["script codegen web"]),
        ("Run npm run codegen -w web.", ["script codegen web"]),
        ("`cd web && node tools/x.js`", ["path web/tools/x.js"]),
        ("`make -j 4 build`", ["make build"]),
        ("Run make gen lint before build, and make sure build passes", ["make gen", "make lint"]),
        ("先运行web/tools/x.js再看文档/说明.md即可", ["path web/tools/x.js", "path 文档/说明.md"]),
        ("See (app/[id]/page.tsx).", ["path app/[id]/page.tsx"]),
        ("Load `data/a, b.csv` and data/c,d.csv, then stop", ["path data/a, b.csv", "path data/c,d.csv"]),
        ("Not ~/web/tools/x.js, http://web/tools/x.js or app/[gone]/page.tsx", []),
    ],
)
def test_citations_are_tracked_and_survive_the_shared_forms(session, shop, home, monkeypatch, body, cites):
    for name in ("web/tools/x.js", "app/[id]/page.tsx", "文档/说明.md", "data/a, b.csv", "data/c,d.csv"):
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).write_text("")
    (shop / "web/package.json").write_text('{"name": "@shop/site", "scripts": {"codegen": "x"}}')
    (shop / "Makefile").write_text("build gen lint:\n")
    memory = remember(session, "Prepare", body)
    assert memory.get("cites", []) == cites
    for command in (("skills", "install", memory["id"]), ("export",), ("check",)):
        run("memory", *command)
    assert ask("memory", "export")["written"] == []
    for name in ("web", "app", "文档", "data", "Makefile"):
        (shop / name).rename(home / name)
    run("memory", "edit", memory["id"], "--title", "Get ready")
    assert ask("memory", "show", memory["id"]).get("cites", []) == cites


@pytest.mark.parametrize("in_the_file", [False, True])
def test_a_lesson_corrected_to_a_longer_path_is_no_longer_stale(team, in_the_file):
    ana, _, ci = team
    memory = ana.learns("Seed", "Run scripts/seed.sh first.")
    ana("export")
    (ana.clone / "db").mkdir()
    (ana.clone / "scripts").rename(ana.clone / "db/scripts")
    if in_the_file:
        ana.files[0].write_text(ana.files[0].read_text().replace("Run scripts", "Run db/scripts"))
        ana("import", "--approve")
    else:
        ana("edit", memory["id"], "--body", "Run db/scripts/seed.sh first.")
    ana("export")
    assert ana("check") == ci("check", "--project", ana.clone) == {"problems": []}


def by_hand(person, header, body="Text"):
    (path := person.clone / ".agents/memory/mine.md").parent.mkdir(parents=True)
    path.write_text(f"---\nkind: gotcha\n{header}\n---\n{body}\n")
    person("import", "--approve")
    return path


def test_export_gives_a_file_written_by_hand_its_id_and_cites(team):
    ana, _, ci = team
    path = by_hand(ana, "title: Seed", "Run scripts/seed.sh first.")
    assert (ana("export")["written"], ana("export")["written"]) == ([str(path)], [])
    path.rename(path.with_name("renamed.md"))
    assert ana("import")["candidates"] == []
    (ana.clone / "scripts/seed.sh").unlink()
    assert "stale" in ci("check", "--project", ana.clone, code=1)["problems"][0]["problem"]


@pytest.mark.parametrize("text", ["Fix bug #12 with old", "`make`: it's slow", '"Quoted" is not all', "[WIP] a"])
def test_an_unquoted_title_or_applicability_runs_to_the_end_of_its_line(team, text):
    ana = team[0]
    by_hand(ana, f"Title: {text}\napplicability: {text}\n  and more")
    [memory] = ana("list")
    assert (memory["title"], memory["applicability"]) == (text, f"{text} and more")
    ana("export")
    assert ana("import")["candidates"] == []


def test_export_keeps_extra_keys_comments_and_cites_added_by_hand(team):
    ana = team[0]
    extra = "# Ask first\nOwner: ben  # for now\nlinks:\n- 12\n"
    path = by_hand(ana, f"{extra}title: Seed\ncites: path scripts/seed.sh")
    ana("edit", ana("list")[0]["id"], "--body", "New")
    ana("export")
    assert all(each in path.read_text() for each in (extra, "- path scripts/seed.sh", "New"))
    assert ana("export")["written"] == []


def test_impact_counts_sessions_before_and_after_and_recalls(shop):
    first = Session(shop).command("pytest", ERROR, 1)
    Session(shop).command("pytest")
    memory, plain = (
        remember(first, "Mind it", "It recurs.", "--events", "2"),
        remember(Session(shop), "No error", "here"),
    )
    assert "in no pattern" in run("memory", "impact").stdout
    reply = "x" * 2500 + memory["id"] + "x" * 2500
    Session(shop, day="2999-01-01").tool("mcp__beacon__get_memory_context", {}, reply)
    Session(shop, day="2999-01-02").command("pytest | tail", f"{ERROR}\n1 failed").command("beacon memory list", reply)
    Session(repository("blog"), day="2999-01-03").command("pytest", ERROR, 1)
    recurring, other = ask("memory", "impact")["lessons"]
    assert (recurring["before"], recurring["after"]) == ({"hit": 1, "sessions": 3}, {"hit": 1, "sessions": 2})
    assert "too little data" in run("memory", "impact").stdout
    assert (recurring["recalled"], recurring["recurs"]) == (1, True)
    assert (other["memory_id"], "before" in other) == (plain["id"], False)


def test_export_takes_newly_hidden_text_out_of_a_file(session, shop, home):
    remember(session, "Deploy", "Use zeta9 for it.")
    run("memory", "export")
    (home / ".beacon/config.toml").write_text('[redaction]\npatterns = ["zeta9"]')
    [path] = ask("memory", "export")["written"]
    assert "zeta9" not in (shop / path).read_text()
    assert ask("memory", "export")["written"] == []
