"""What a broken or noisy plugin may and may not stop."""

import json
import tomllib

import pytest
from support import ROOT, ask, propose, remember, run, spawn

UNIMPORTABLE = "import missing_dependency"
REDACTOR = """
    class Places(Redactor):
        name = "places"
        def spans(self, text):
            return [(at, at + 8)] if (at := text.find("zanzibar")) >= 0 else []
    @hookimpl
    def beacon_redactors():
        yield Places()
"""
NOISY = """
    import threading
    print("<import>")

    class Notes(Normalizer):
        name = "notes"
        @property
        def version(self):
            print("<version>")
            return "1"
        def locations(self, environment):
            print("<locations>")
            return [environment.home / "notes"]
        def sources(self, location):
            print("<sources>")
            return find_sources(location, "*.txt")
        def read(self, source):
            yield TraceInfo(session_id="a")
            print("<read>")
            yield Event(type="user_message", text="hello")
        def wiring(self, environment):
            print("<wiring>")

    class Digger(Miner):
        name = "digger"
        def observe(self, trace, events):
            print("<observe>")
            yield Observation()
        def patterns(self, history):
            print("<patterns>")
            yield from ()

    class Hider(Redactor):
        name = "hider"
        def spans(self, text):
            print("<spans>")
            return []

    class Judge(Evaluator):
        name, remote = "judge", False
        def check(self, settings):
            print("<check>")
        def evaluate(self, request):
            own = threading.Thread(target=print, args=["<evaluate>"])
            own.start()
            own.join()
            return Verdict(answers=tuple(Answer(id=each.id, probability=0.1) for each in request.questions))

    class Writer(SkillRenderer):
        name = "writer"
        def render(self, memory, slug):
            print("<render>")
            return {"SKILL.md": "text"}

    class Sorter(Ranker):
        name, priority = "sorter", 99
        def rank(self, query, memories):
            print("<rank>")
            yield from keyword_matches(query, memories)

    def hook(kind):
        return hookimpl(lambda: print("<hook>") or [kind()])

    beacon_normalizers, beacon_miners, beacon_redactors = hook(Notes), hook(Digger), hook(Hider)
    beacon_evaluators, beacon_skill_renderers, beacon_rankers = hook(Judge), hook(Writer), hook(Sorter)
"""


def approve(candidate, code=0):
    return run("memory", "candidates", "approve", candidate["id"], code=code)


def write_config(home, text):
    (home / ".beacon").mkdir(exist_ok=True)
    (home / ".beacon/config.toml").write_text(text)


def test_a_broken_plugin_that_does_not_redact_lets_a_lesson_be_approved(plugin, session):
    candidate = propose(session)
    plugin("reader_of_redacted_logs", f"{UNIMPORTABLE}  # It has no beacon_redactors.", redacts="no")
    assert "plugin reader_of_redacted_logs failed" in approve(candidate).stderr
    assert len(ask("memory", "list")) == 1


@pytest.mark.parametrize(
    ("redacts", "said"),
    [("yes", "a redactor is broken: acme"), ("", "does not declare whether"), ("maybe", "does not declare whether")],
)
@pytest.mark.parametrize("source", [UNIMPORTABLE, "@hookimpl\ndef beacon_redactor(): yield"])
def test_any_other_that_cannot_be_loaded_stops_what_lasts(plugin, session, monkeypatch, source, redacts, said):
    candidate = propose(session)
    plugin("acme", source, redacts=redacts)
    assert said in approve(candidate, code=1).stderr
    assert ask("memory", "list") == []
    assert session.id in run("endpoint", "traces", "list").stdout
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", "acme")
    approve(candidate)


def test_no_distribution_can_declare_for_another(plugin, session, home):
    candidate = propose(session)
    plugin("acme", UNIMPORTABLE)
    plugin("other", "")
    with (home / "site/other-1.0.dist-info/entry_points.txt").open("a") as stream:
        stream.write("[beacon.redacts]\nacme = no\n")
    approve(candidate, code=1)


def test_a_plugin_that_declares_nothing_redacts_even_if_another_of_its_hooks_fails(plugin, session):
    plugin("acme", REDACTOR + "    @hookimpl\n    def beacon_normalizers(): raise RuntimeError")
    assert remember(session, "Deploy to zanzibar", "Text")["title"] == "Deploy to [REDACTED]"


@pytest.mark.parametrize(("source", "redacts", "truth"), [(REDACTOR, "no", "yes"), ("", "yes", "no")])
def test_a_false_declaration_is_a_broken_redactor(plugin, session, source, redacts, truth):
    plugin("acme", source, redacts=redacts)
    assert f'beacon.redacts must be "{truth}"' in run("endpoint", "sync", code=1).stderr


def test_each_of_our_plugins_declares_whether_it_redacts():
    for path in (ROOT / "pyproject.toml", *ROOT.glob("plugins/*/pyproject.toml")):
        groups = tomllib.loads(path.read_text())["project"]["entry-points"]
        assert groups.get("beacon.redacts", {}).keys() == groups["beacon.plugins"].keys(), path


@pytest.mark.parametrize("text", ["[redaction", "[redaction]\npatterns = ['(']", "[Redaction]"])
def test_a_fault_in_the_config_is_one_line_that_blames_no_plugin(session, home, text):
    write_config(home, text)
    [line] = run("endpoint", "sync", code=1).stderr.splitlines()
    assert "config.toml" in line
    assert "default_redactor" not in line
    for done in (run("doctor", code=1), run("plugins"), run("memory", "evaluations", "run", code=1)):
        assert "config.toml" in done.output
        assert "uninstall it" not in done.output
        assert "BEACON_DISABLE_PLUGINS" not in done.output


def test_a_plugin_that_refuses_its_own_settings_is_left_out_with_its_own_advice(plugin, session, evaluator):
    source = """
        @hookimpl
        def beacon_normalizers(environment):
            raise BeaconError(f"{environment.config_path}: [acme] has no `folder`; add one")
    """
    plugin("acme", source)
    listed = run("endpoint", "traces", "list")
    assert session.id in listed.stdout
    assert listed.stderr.endswith("[acme] has no `folder`; add one\n")
    refused = run("memory", "evaluations", "run", code=1).stderr
    assert "nothing was sent" in refused
    assert "BEACON_DISABLE_PLUGINS" not in refused


def test_whatever_a_plugin_prints_goes_to_stderr(plugin, session, home):
    memory = remember(session)
    (home / "notes").mkdir()
    (home / "notes/a.txt").write_text("x")
    plugin("noisy", NOISY)
    commands = [
        "doctor",
        "memory patterns",
        "memory recall pytest",
        "memory evaluations run --evaluator judge",
        f"memory skills preview {memory['id']} --renderer writer",
    ]
    results = [run(*each.split(), "--json") for each in commands]
    assert all(json.loads(each.stdout) for each in results)
    printed = {line.strip("<>") for each in results for line in each.stderr.splitlines()}
    assert printed >= {
        *("import", "hook", "version", "locations", "sources", "read", "wiring"),
        *("observe", "patterns", "spans", "check", "evaluate", "render", "rank"),
    }


LATE = """
    import threading
    def late():
        threading.main_thread().join()
        print("<late>")
    @hookimpl
    def beacon_rankers():
        threading.Thread(target=late).start()
"""


def test_what_a_plugin_s_thread_prints_after_the_command_goes_to_stderr(plugin, session):
    remember(session)
    plugin("late", LATE)
    done = spawn("memory", "recall", "pytest", "--json")
    assert json.loads(done.stdout)["returned"] == 1
    assert "<late>" in done.stderr


def test_what_a_plugin_prints_stays_out_of_the_mcp_stream(plugin, session):
    remember(session)
    plugin("noisy", NOISY)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "get_memory_context", "arguments": {"task": "pytest"}}},
    ]
    done = spawn("mcp", "serve", input="".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages))
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, 2]
    assert "<rank>" in done.stderr
