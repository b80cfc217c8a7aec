import json
import subprocess
import sys

import pytest
from support import Session, ask, install_plugin, remember, run, spawn, stored_bytes

HARNESS = """
    class Notes(Normalizer):
        name = "notes"
        version = "{version}"
        def locations(self, environment):
            return [environment.home / "notes"]
        def sources(self, location):
            return find_sources(location, "*.txt")
        def read(self, source):
            if source.path.stem == "bad":
                raise RuntimeError("cannot cope")
            yield TraceInfo(session_id=source.path.stem)
            yield Event(type="user_message", text=source.path.read_text() + " v{version}")

    @hookimpl
    def beacon_normalizers():
        yield Notes()
"""


def only_the_core(monkeypatch):
    others = [each["name"] for each in ask("plugins") if each["distribution"] != "beacon-core"]
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", ",".join(others))


def titles():
    return [each["title"] for each in json.loads(spawn("endpoint", "traces", "list", "--json").stdout)["traces"]]


def test_the_defaults_are_ordinary_plugins():
    provided = {name for each in ask("plugins") if each["distribution"] == "beacon-core" for name in each["provides"]}
    assert {"redactor:secrets", "ranker:keywords", "skill_renderer:markdown"} <= provided


def test_the_core_alone_works_and_says_what_is_missing(monkeypatch):
    only_the_core(monkeypatch)
    listed = run("endpoint", "traces", "list", "--json")
    assert json.loads(listed.stdout)["traces"] == []
    assert "no harness plugin" in listed.stderr
    assert "beacon-harness-claude" in run("doctor").stdout
    assert "beacon-harness-codex" in run("endpoint", "sync", "--harness", "codex", code=1).stderr


@pytest.mark.parametrize(
    "source",
    [
        "raise ImportError('no such thing')",
        "import sys; sys.exit(3)",
        "@hookimpl\ndef beacon_normalizers(): raise RuntimeError",
        "@hookimpl\ndef beacon_normalizers(): yield 'text'",
        "@hookimpl\ndef beacon_normalisers(): yield",
        HARNESS.format(version=1).replace('"notes"\n', '"claude_code"\n'),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_go_on(monkeypatch, session, source):
    install_plugin(monkeypatch, "zbroken", source)
    done = spawn("endpoint", "traces", "list")
    assert session.id in done.stdout
    assert "plugin zbroken failed" in done.stderr
    assert [each["name"] for each in json.loads(spawn("plugins", "--json").stdout) if "error" in each] == ["zbroken"]


def test_a_source_that_raises_is_reported_and_a_new_version_reads_again(monkeypatch, home):
    (home / "notes").mkdir()
    (home / "notes/bad.txt").write_text("x")
    (home / "notes/good.txt").write_text("hello")
    install_plugin(monkeypatch, "notes", HARNESS.format(version=1))
    assert "bad.txt: reading stopped: RuntimeError: cannot cope" in spawn("endpoint", "sync").stdout
    assert titles() == ["hello v1"]
    install_plugin(monkeypatch, "notes", HARNESS.format(version=2))
    assert titles() == ["hello v2"]
    monkeypatch.delenv("PYTHONPATH")
    assert titles() == ["hello v2"]


def test_a_new_redactor_also_reaches_traces_whose_file_has_gone(monkeypatch, shop):
    gone, _present = Session(shop, "deploy zanzibar now"), Session(shop, "zanzibar again")
    run("endpoint", "sync")
    gone.path.unlink()
    install_plugin(
        monkeypatch,
        "places",
        """
        import re
        class Places(Redactor):
            name = "places"
            def spans(self, text):
                return (found.span() for found in re.finditer("zanzibar", text))
        @hookimpl
        def beacon_redactors():
            yield Places()
        """,
    )
    assert sorted(titles()) == ["[REDACTED] again", "deploy [REDACTED] now"]
    assert b"zanzibar" not in stored_bytes()
    monkeypatch.delenv("PYTHONPATH")
    assert sorted(titles()) == ["[REDACTED] again", "deploy [REDACTED] now"]


def test_text_that_a_redactor_raises_on_goes_nowhere(monkeypatch, shop):
    Session(shop, "fine").prompt("poison pill").prompt("also fine")
    install_plugin(
        monkeypatch,
        "fragile",
        """
        class Fragile(Redactor):
            name = "fragile"
            def spans(self, text):
                if "poison" in text:
                    raise ValueError(text)
                return []
        @hookimpl
        def beacon_redactors():
            yield Fragile()
        """,
    )
    done = spawn("endpoint", "sync")
    assert "redactor fragile raised" in done.stdout
    assert "poison" not in done.stdout + done.stderr
    assert b"poison" not in stored_bytes()
    assert b"also fine" in stored_bytes()


def test_nothing_is_stored_without_a_redactor(monkeypatch, session):
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", "default_redactor")
    assert "without a redactor" in run("endpoint", "sync", code=1).stderr
    assert b"pytest" not in stored_bytes()


def test_a_plugin_command_is_listed_without_being_loaded(monkeypatch):
    install_plugin(
        monkeypatch,
        "greet",
        """
        def load():
            import click
            print("loaded")
            return click.command()(lambda: print("hello"))
        @hookimpl
        def beacon_commands():
            yield Command(name="memory greet", help="Say hello.", load=load)
        """,
    )
    listing = spawn("memory", "--help").stdout
    assert "Say hello." in listing
    assert "loaded" not in listing
    assert spawn("memory", "greet").stdout == "loaded\nhello\n"


def test_a_ranker_that_raises_gives_way_to_the_next(monkeypatch, session):
    memory = remember(session)
    install_plugin(
        monkeypatch,
        "fancy",
        """
        class Fancy(Ranker):
            name, priority = "fancy", 5
            def rank(self, query, memories):
                raise RuntimeError("no model")
        @hookimpl
        def beacon_rankers():
            yield Fancy()
        """,
    )
    done = spawn("memory", "recall", "pytest")
    assert memory["id"] in done.stdout
    assert "fancy" in done.stderr


def test_importing_the_api_loads_nothing_heavy():
    script = "import sys; from beacon_core import Event, Normalizer, find_sources, hookimpl; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"click", "httpx", "mcp", "rich", "sqlite_utils", "re2", "yaml", "zstandard"}


def test_doctor_says_where_it_looked_and_what_it_could_not_read(session, home):
    with session.path.open("a") as stream:
        stream.write("{not json\n")
    report = run("doctor").stdout
    assert f"looked in {home}/.claude/projects\n" in report
    assert f"{session.path}:6: not valid JSON" in report
    assert "codex_cli: no history found" in run("doctor", "--all").stdout


def test_a_mistyped_command_is_a_usage_error_with_a_suggestion():
    assert "memory" in run("memroy", code=2).stderr
    assert run("version").stdout.startswith("beacon version ")
