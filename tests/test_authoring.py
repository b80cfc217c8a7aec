import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from attrs import evolve, frozen
from beacon_evaluator_local import LocalEvaluator
from beacon_harness_atif import AtifNormalizer
from beacon_harness_claude import ClaudeCodeNormalizer
from beacon_harness_codex import CodexNormalizer
from notes_harness import Notes, write
from support import ROOT, Session, ask, fake_token, install_plugin, remember, run, spawn

import beacon_core
from beacon_core import Environment, Event, Miner, Observation, Occurrence, Pattern, Redactor, Skipped, Verdict, testing
from beacon_core.builtin.renderer import MarkdownRenderer
from beacon_core.registry import Registry


def install_and_test(project, monkeypatch, home):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=project, check=True)
    zipfile.ZipFile(next(project.glob("dist/*.whl"))).extractall(home / "site")
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    subprocess.run([sys.executable, "-P", "-m", "pytest", "-q"], cwd=project, check=True)


@pytest.mark.parametrize("kind", ["harness", "miner", "evaluator", "redactor", "renderer"])
def test_a_generated_plugin_installs_and_passes_the_kit(kind, monkeypatch, home):
    run("plugins", "new", kind, "my-thing")
    install_and_test(home / f"beacon-{kind}-my-thing", monkeypatch, home)
    [plugin] = [each for each in json.loads(spawn("plugins", "--json").stdout) if "my_thing" in each["name"]]
    assert plugin["provides"][0].endswith(":my_thing")
    assert "not empty" in run("plugins", "new", kind, "my-thing", code=1).stderr


def test_the_tutorial_works_as_written(monkeypatch, home):
    for name, text in re.findall(
        r"^`(\S+)`:\n\n```\w+\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M
    ):
        (home / "acme" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "acme" / name).write_text(text)
    install_and_test(home / "acme", monkeypatch, home)
    [shown] = re.findall(r"```text\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    assert spawn("plugins", "try", "acme", "acme/tests/sessions/first.jsonl").stdout.endswith(shown)
    shutil.copytree(home / "acme/tests/sessions", home / ".acme/sessions")
    assert "acme: 1 trace" in spawn("doctor").stdout
    assert "session:acme:first" in spawn("endpoint", "traces", "list").stdout
    assert "Use `uv run pytest`, not `pytest`" in spawn("memory", "suggest", "--all-projects").stdout


def test_dir_lists_the_names_that_are_imported_on_use():
    assert set(beacon_core.__all__) <= set(dir(beacon_core))


def test_a_plugin_for_another_core_is_reported(monkeypatch):
    install_plugin(monkeypatch, "futuristic", "", requires="beacon-core>=9")
    assert "needs beacon-core>=9" in spawn("doctor", code=1).stdout


def test_a_format_that_moved_on_is_never_an_empty_success(shop):
    Session(shop).path.write_text('{"v9": {"turns": []}}\n')
    assert "format may have changed" in run("endpoint", "sync").stderr
    assert "format may have changed" in ask("doctor", code=1)["problems"][0]


@pytest.mark.parametrize("version", ["current", "older"])
@pytest.mark.parametrize(
    ("normalizer", "folder"),
    [
        (ClaudeCodeNormalizer(), "claude/tests/fixtures/*/projects"),
        (CodexNormalizer(), "codex/tests/fixtures/*/sessions"),
    ],
)
def test_claude_code_and_codex_conform(normalizer, folder, version):
    testing.check_normalizer(normalizer, ROOT / f"plugins/harness_{folder.replace('*', version)}", examples=18)


def test_atif_conforms(tmp_path):
    call = {"tool_call_id": "1", "function_name": "bash", "arguments": {"command": "ls"}}
    result = {"results": [{"source_call_id": "1", "content": "a.txt"}]}
    steps = [{"source": "user", "message": "Look"}, {"source": "agent", "tool_calls": [call], "observation": result}]
    (tmp_path / "run.json").write_text(json.dumps({"schema_version": "ATIF-v1.4", "session_id": "s", "steps": steps}))
    testing.check_normalizer(AtifNormalizer(), tmp_path, examples=100)


def test_the_defaults_and_the_local_evaluator_conform():
    redactors = Registry(Environment.current(), print).all(Redactor)
    testing.check_redactor(redactors["secrets"], hides=[fake_token()], keeps=["max_tokens=4096"])
    testing.check_redactor(redactors["personal"], hides=["ana@corp.example", "10.1.2.3"], keeps=["127.0.0.1"])
    testing.check_renderer(MarkdownRenderer())
    testing.check_evaluator(LocalEvaluator())


class Unstable(ClaudeCodeNormalizer):
    readings = 0

    def read(self, source):
        self.readings += 1
        yield from super().read(source)
        yield Event(type="session", text=str(self.readings))


class Silent(ClaudeCodeNormalizer):
    def read(self, source):
        return (each for each in super().read(source) if not isinstance(each, Skipped))


class Brittle(ClaudeCodeNormalizer):
    def read(self, source):
        yield from super().read(source)
        source.path.read_text().encode("ascii")


class FixedStamp(ClaudeCodeNormalizer):
    def sources(self, location):
        return (evolve(each, stamp="same") for each in super().sources(location))


@pytest.mark.parametrize("faulty", [Unstable, Silent, Brittle, FixedStamp])
def test_the_kit_fails_a_faulty_normalizer(faulty, session):
    with pytest.raises((AssertionError, ValueError)):
        testing.check_normalizer(faulty(), session.path.parent)


def test_the_kit_fails_a_normalizer_that_skips_sound_records_and_says_where():
    def convert(event):
        yield evolve(event, type="assistant") if event.type == "agent_message" else event

    path = write("a", "Hello", {"type": "agent_message", "text": "Hi"})
    with pytest.raises(AssertionError, match=r"(?s)1 of its records were skipped.*a\.jsonl:2.*in convert"):
        testing.check_normalizer(Notes(convert=convert), path)


def test_the_kit_says_what_a_miner_got_wrong():
    @frozen(kw_only=True)
    class Timed(Observation):
        seconds: int = 0

    def fault(seen, trace_id=None):
        class Faulty(Miner):
            name = "faulty"

            def observe(self, trace, events):
                return [seen]

            def patterns(self, history):
                place = Occurrence(trace_id=trace_id or history[0].trace.id, events=seen.events)
                return [Pattern(kind="a", key="a", label="a", occurrences=(place,))]

        with pytest.raises((AssertionError, ValueError)) as raised:
            testing.mine(Faulty(), [[Event(type="command")]])
        return str(raised.value)

    assert "`observation_type` must return Timed" in fault(Timed(events=(1,)))
    assert "is a tuple, such as" in fault(Observation(events=1))
    assert "from 1 to 1, not (0,)" in fault(Observation(events=(0,)))
    assert "not 'first'" in fault(Observation(events=(1,)), "first")


def test_setup_and_pin_say_when_a_harness_plugin_has_no_wiring(shop):
    lesson = remember(Session(shop), "Title", "Body")["id"]
    assert "has no `wiring`" in run("setup", "--harness", "atif", code=1).stderr
    assert "has no `wiring`" in run("memory", "pin", lesson, "--harness", "atif", code=1).stderr


def test_the_kit_fails_other_faulty_plugins():
    class ByteOffsets(Redactor):
        name = "bytes"

        def spans(self, text):
            return [found.span() for found in re.finditer(b"hush", text.encode())]

    class Unquoted(MarkdownRenderer):
        def render(self, memory, slug):
            return {"SKILL.md": f"---\nname: {slug}\ndescription: {memory.lesson.title}\n---\n"}

    class Mute(LocalEvaluator):
        def evaluate(self, request):
            return Verdict(answers=())

    with pytest.raises(AssertionError):
        testing.check_redactor(ByteOffsets(), hides=["hush"])
    with pytest.raises(AssertionError):
        testing.check_renderer(Unquoted())
    with pytest.raises(beacon_core.EvaluatorError):
        testing.check_evaluator(Mute())
