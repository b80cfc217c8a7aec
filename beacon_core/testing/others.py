"""The conformance checks for evaluators, writers, redactors and skill renderers."""

import re
from collections.abc import Iterable, Mapping

import yaml
from attrs import evolve
from hypothesis import strategies as st

from beacon_core.evaluation import projection, rubric
from beacon_core.interfaces import Evaluator, Redactor, SkillRenderer, Writer
from beacon_core.learning.drafts import batch_schema, parse_batch
from beacon_core.memory import skills
from beacon_core.model.evaluation import Prompt, Request
from beacon_core.model.event import EVENT_TYPES, STATUSES, Event
from beacon_core.model.memory import Evidence, Lesson, Memory
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace, TraceInfo
from beacon_core.reading.jsonl import parse_json
from beacon_core.testing.examples import for_examples
from beacon_core.text.cleaning import plain
from beacon_core.text.redaction import Redaction

_TEXT = (st.text(max_size=60) | st.sampled_from(["pytest -q", "a --- b: 'c' #\"", "数据 😀", "error: no"])).map(plain)
_SKILL_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}


def check_evaluator(evaluator: Evaluator, settings: Mapping[str, str] | None = None, *, examples: int = 20) -> None:
    """Check an evaluator on generated traces. It is really called, so point a remote one at a server of yours."""
    values = {each.name: each.default for each in evaluator.settings} | dict(settings or {})
    secrets = [values[each.name] for each in evaluator.settings if each.secret and values[each.name]]
    evaluator.check(values)
    destination = evaluator.destination(values)
    assert bool(destination) == evaluator.remote, "a remote evaluator, and no other, must name its destination"
    events = st.builds(
        Event,
        type=st.sampled_from(sorted(EVENT_TYPES)),
        status=st.sampled_from(sorted(STATUSES)),
        **dict.fromkeys(("text", "command", "output", "path"), _TEXT),
    )

    def check(data: st.DataObject) -> None:
        drawn = [evolve(each, number=n) for n, each in enumerate(data.draw(st.lists(events, max_size=12)), 1)]
        trace = Trace(id="session:test:1", info=TraceInfo(session_id="1"), event_count=len(drawn))
        request = Request(
            projection=projection.project(trace, lambda: drawn, str),
            questions=rubric.QUESTIONS,
            rubric_version=rubric.VERSION,
            rubric_hash=rubric.HASH,
            settings=values,
        )
        preview = evaluator.preview(request)
        assert preview.cost_usd >= 0
        assert not evaluator.remote or parse_json(preview.payload or "null"), "preview() must give the JSON to be sent"
        verdict = evaluator.evaluate(request)
        rubric.complete(verdict.answers)
        assert not any(each in f"{destination}{preview}{verdict}" for each in secrets), "a secret setting was echoed"

    for_examples(examples, check)


def check_writer(writer: Writer, settings: Mapping[str, str] | None = None, *, examples: int = 5) -> None:
    """Check a writer on generated digests. It is really called, so point a remote one at a server of yours."""
    values = {each.name: each.default for each in writer.settings} | dict(settings or {})
    secrets = [values[each.name] for each in writer.settings if each.secret and values[each.name]]
    writer.check(values)
    destination = writer.destination(values)
    assert bool(destination) == writer.remote, "a remote writer, and no other, must name its destination"
    assert writer.context_tokens(values) >= 4096, "a context under 4,096 tokens has no room for a digest"

    def check(data: st.DataObject) -> None:
        prompt = Prompt(
            instructions='Answer with {"lessons": []}.',
            text=f"## session:test:1\n#1 person: {data.draw(_TEXT)}",
            schema=batch_schema(),
            max_output_tokens=1000,
            settings=values,
        )
        preview = writer.preview(prompt)
        assert not writer.remote or "session:test:1" in preview.payload, "preview() must give the JSON to be sent"
        parse_json(preview.payload or "null")
        reply = writer.write(prompt)
        assert not reply.problem, f"it gave no answer: {reply.problem}"
        parse_batch(reply.json)
        assert not any(each in f"{destination}{preview}{reply}" for each in secrets), "a secret setting was echoed"

    for_examples(examples, check)


def check_redactor(redactor: Redactor, *, hides: Iterable[str], keeps: Iterable[str] = (), examples: int = 50) -> None:
    """Check that each of `hides` is hidden wherever it stands as a word, and each of `keeps` is left alone."""
    redact, secrets = Redaction([redactor], outbound=True), list(hides)
    assert secrets, "give at least one text that it should hide"
    for text in keeps:
        assert redact(text) == text, f"it changed {text!r}"

    def check(data: st.DataObject) -> None:
        secret = data.draw(st.sampled_from(secrets))
        text = f"{data.draw(_TEXT)} {secret} {data.draw(_TEXT)}"
        spans = list(redactor.spans(text))
        assert all(0 <= start <= end <= len(text) for start, end in spans), "spans are character offsets into the text"
        assert spans == list(redactor.spans(text)), "the same text must give the same spans"
        assert secret not in redact(text), "it left the secret in place"

    for_examples(examples, check)


def check_renderer(renderer: SkillRenderer, *, examples: int = 50) -> None:
    """Check that any lesson gives a valid Agent Skill that names its memory."""

    def check(data: st.DataObject) -> None:
        title, body = (data.draw(_TEXT.filter(str.strip)) * data.draw(st.sampled_from([1, 30])) for _ in range(2))
        memory = Memory(
            id="memory_0123",
            candidate_id="candidate_4567",
            lesson=Lesson(kind="gotcha", title=title, body=body, applicability=data.draw(_TEXT), tags=(title[:9],)),
            project=Project(),
            evidence=(Evidence(trace_id="session:test:1", summary=title),),
            created_at="2026-01-01T00:00:00.000Z",
            updated_at="2026-01-01T00:00:00.000Z",
        )
        skill = skills.render(memory, renderer, Redaction([]))
        assert skill == skills.render(memory, renderer, Redaction([])), "the same memory must give the same files"
        # Validators end the frontmatter at the first `---`, wherever it stands.
        found = re.match(r"---\n(.*?)---(.?)", skill.files["SKILL.md"], re.DOTALL)
        assert found and found[1].endswith("\n"), "SKILL.md must open with frontmatter that holds no other `---`"
        try:
            fields = yaml.safe_load(found[1])
        except yaml.YAMLError as error:
            raise AssertionError("the frontmatter is not valid YAML; quote the lesson's text") from error
        assert fields.keys() <= _SKILL_KEYS, f"frontmatter may hold only {sorted(_SKILL_KEYS)}"
        assert fields["name"] == skill.slug, "the name must be the slug"
        assert isinstance(fields["description"], str) and 0 < len(fields["description"]) <= 1024
        assert fields.get("metadata", {}).get("beacon_memory_id") == memory.id, "metadata must name the memory"

    for_examples(examples, check)
