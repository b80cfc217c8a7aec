"""Features are plugins: each can be turned off, and another plugin can do what they do."""

import pytest
import surface
from support import ROOT, Session, ask, remember, run

FEATURES = sorted({each.parent.name for each in ROOT.glob("beacon_core/builtin/*/commands.py")} - {"redactor"})
THIRD_PARTY = """
    @command("titles", project=True)
    def titles(app):
        app.emit([each.lesson.title for each in app.memories()], [])

    class Notice(Check):
        name = "notice"
        commands = ("check", "status")

        def run(self, app, root):
            path = root / "NOTICE"
            if path.exists():
                return Report()
            fix = Change(diff="+notice", apply=path.touch, files={path: "create"})
            return Report(problems=[Problem(problem="it is missing", path=path, command="touch NOTICE")], fixes=[fix])

    class Broken(Check):
        name = "broken"
        commands = ("doctor",)

        def run(self, app, root):
            raise ValueError("no good")

    @hookimpl
    def beacon_commands():
        yield Command(name="memory titles", help="Titles.", load="acme:titles")

    @hookimpl
    def beacon_checks():
        yield from (Notice(), Broken())
"""


@pytest.mark.parametrize("feature", [*FEATURES, "default_miners", "default_renderer"])
def test_the_loop_works_without_any_one_feature(feature, monkeypatch, session):
    provided = next(each["provides"] for each in ask("plugins") if each["name"] == feature)
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", feature)
    memory = remember(session)
    assert [each["id"] for each in ask("memory", "recall", "pytest")["context"]] == [memory["id"]]
    assert ask("memory", "edit", memory["id"], "--body", "New")["body"] == "New"
    assert ask("memory", "check")["problems"] == ask("doctor")["problems"] == []
    assert len(ask("memory", "impact")["lessons"]) == 1
    for words in (each.removeprefix("command:") for each in provided if each.startswith("command:")):
        assert "BEACON_DISABLE_PLUGINS" in run(*words.split(), code=2).stderr


def test_a_plugin_adds_a_command_that_reads_memory_and_a_check_with_a_fix(plugin, session, shop):
    plugin("acme", THIRD_PARTY)
    remember(session, "Title", "Body")
    assert ask("memory", "titles") == ["Title"]
    assert ask("memory", "check", code=1)["problems"] == [{"path": str(shop / "NOTICE"), "problem": "it is missing"}]
    todo = {each["topic"]: each["sentence"] for each in ask("status")["todo"]}
    assert todo["notice"] == f"{shop / 'NOTICE'}: it is missing" and "stale" not in todo
    run("memory", "check", "--fix", "--dry-run", code=1)
    assert not (shop / "NOTICE").exists()
    assert ask("memory", "check", "--fix", "--yes")["problems"] == []
    assert ask("doctor", code=1)["problems"] == ["Could not check broken: ValueError: no good"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [("raise SystemExit(0)", "SystemExit: 0"), ("pass", "TypeError: it returned NoneType, not a Report")],
)
def test_a_check_that_exits_or_reports_nothing_is_a_problem(plugin, shop, body, cause):
    plugin("acme", THIRD_PARTY.replace('raise ValueError("no good")', body).replace('"doctor"', '"check"'))
    found = [each["problem"] for each in ask("memory", "check", code=1)["problems"]]
    assert found == ["it is missing", f"Could not check broken: {cause}"]
    stale = [each["sentence"] for each in ask("status")["todo"] if each["topic"] == "stale"]
    assert stale == [f"Could not check broken: {cause}"]


def test_help_leads_with_the_loop_and_names_the_originals_flags_once():
    screen = run("--help").stdout
    assert screen.index("memory distill") < screen.index("memory review") < screen.index("backup")
    naming = [each for each in surface.commands() if "--log-path" in run(*each.split()[1:], "--help").stdout]
    assert naming == ["beacon"]


def test_an_id_works_wherever_its_meaning_is_clear(shop):
    Session(shop).command("pytest", "No module named 'shop'", 1).command("PYTHONPATH=src pytest")
    [suggestion] = ask("memory", "suggest")["suggestions"]
    memory = ask("memory", "candidates", "approve", suggestion["id"])["memory"]
    assert memory["title"] == suggestion["title"]
    assert ask("memory", "show", memory["candidate_id"])["id"] == memory["id"]
    assert ask("memory", "candidates", "show", memory["id"])["id"] == memory["candidate_id"]
