"""Patterns through the CLI: counting, caching, plugins, text for reading, and lessons made from them."""

import json
import shutil

import pytest
from support import ROOT, Session, ask, install_plugin, remember, run, spawn

from beacon_core.text.budget import tokens

MISSING = "ModuleNotFoundError: No module named 'shop'"


def stumble(folder, error=MISSING, **options):
    return Session(folder, **options).command("pytest", error, 1).command("PYTHONPATH=src pytest", "2 passed")


def break_rule(folder, name, day="2026-03-01", rule="errcheck"):
    session = Session(folder, day=day).edit(folder / f"{name}.go")
    session.command("make lint", f"{name}.go:3:9: Error return value of `{name}.Close` is not checked ({rule})", 2)
    return session.edit(folder / f"{name}.go").command("make lint")


def patterns(*flags):
    return ask("memory", "patterns", *flags)["patterns"]


def suggested(home, case):
    shutil.copytree(ROOT / "tests/fixtures/cases" / case, home / ".claude")
    found = ask("memory", "suggest", "--all-projects")["suggestions"]
    return {each["project"]["path"].replace("\\", "/").rpartition("/")[2]: each["title"] for each in found}


def test_false_cures_are_not_suggested(home):
    assert suggested(home, "false-cures") == {
        "c": "Do not wrap commands in `timeout`: it is missing here",
        "f": "Use `uv run pytest`, not `pytest`",
    }


def test_a_pattern_names_every_occurrence_and_its_suggestion(shop):
    sessions = [stumble(shop, day=f"2026-03-0{day}") for day in range(1, 8)]
    [pattern], [suggestion] = patterns(), ask("memory", "suggest")["suggestions"]
    assert (pattern["kind"], pattern["sessions"], pattern["occurrences"]) == ("error", 7, 7)
    assert (pattern["first_seen"][:10], pattern["last_seen"][:10]) == ("2026-03-01", "2026-03-07")
    assert {each["event_ids"][0] for each in pattern["evidence"]} == {f"{each.id}#2" for each in sessions}
    assert (pattern["suggestion_id"], pattern["id"]) == (suggestion["id"], suggestion["pattern_id"])


def test_a_period_narrows_the_counts_and_keeps_the_id(shop):
    for day, name in enumerate("abcd", 1):
        break_rule(shop, name, f"2026-03-0{day}")
    [whole], [part] = patterns(), patterns("--since", "2026-03-02", "--until", "2026-03-03")
    assert (part["id"], part["sessions"]) == (whole["id"], 2)
    assert ask("memory", "suggest", "--since", "1d")["suggestions"] == []
    assert len(ask("endpoint", "traces", "list", "--until", "2026-03-01")["traces"]) == 1
    assert len(ask("endpoint", "traces", "search", "lint", "--since", "2026-03-03")["traces"]) == 2
    assert "such as 2026-01-31" in run("memory", "patterns", "--since", "March", code=2).stderr


def test_what_is_recent_outranks_what_is_long_gone(shop):
    for name in "abcd":
        break_rule(shop, name, "2025-01-01", "old")
    for name in "efg":
        break_rule(shop, name, "2026-03-01", "new")
    assert [each["sessions"] for each in patterns()] == [3, 4]


def test_what_cost_more_calls_to_get_past_ranks_higher(shop):
    for _ in range(2):
        session = Session(shop).command("make", "fatal: gearbox jammed", 1).command("make")
        session.command("npm start", "fatal: licence server unreachable", 1)
        for number in range(5):
            session.command(f"cat {number}.log")
        session.command("npm start")
    assert [(each["label"], each["calls"]) for each in patterns()] == [
        ("`npm start`: fatal: licence server unreachable", 12),
        ("`make`: fatal: gearbox jammed", 2),
    ]


def test_the_ids_of_errors_that_a_cure_has_joined_lead_to_the_one_pattern(shop):
    errors = {"01": MISSING, "02": "ImportError: cannot load the billing plugin from PYTHONPATH"}
    for day, error in [*errors.items()] * 2:
        Session(shop, day=f"2026-03-{day}").command("pytest", error, 1)
    before = [each["id"] for each in patterns()]
    for error in errors.values():
        stumble(shop, error, day="2026-03-03")
    [joined] = patterns()
    assert len(before) == 2 and joined["id"] in before
    assert [patterns(each)[0]["id"] for each in before] == [joined["id"]] * 2


def test_a_path_that_is_on_disk_today_is_not_called_missing(shop):
    for _ in range(2):
        Session(shop).tool("Read", {"file_path": str(shop / "rules.json")}, "File does not exist.", error=True)
    [missing] = patterns()
    assert missing["label"] == "`rules.json` is looked for and not found"
    (shop / "rules.json").write_text("")
    assert patterns() == []
    assert "rules.json is on disk now" in run("memory", "patterns", missing["id"], code=1).stderr


@pytest.mark.parametrize("rule", ["docs/plans/", "plans", "/docs"])
def test_a_path_that_git_no_longer_ignores_is_no_pattern(shop, rule):
    refusal = "The following paths are ignored by one of your .gitignore files:\ndocs/plans\nhint: Use -f"
    for _ in range(3):
        Session(shop).command("git add docs/plans", refusal, 1)
    (shop / ".gitignore").write_text(rule)
    [pattern] = patterns()
    assert pattern["kind"] == "path"
    (shop / ".gitignore").write_text("dist/")
    assert patterns() == []
    assert "no longer ignores docs/plans" in run("memory", "patterns", pattern["id"], code=1).stderr


def test_an_error_and_the_tests_that_it_fails_are_one_pattern(shop):
    for name in ("TestCart", "TestCart", "TestTax"):
        Session(shop).command("go test", f"--- FAIL: {name} (0s)\n    a_test.go:3: cannot reach the licence server", 1)
    assert [(each["kind"], each["sessions"]) for each in patterns()] == [("error", 3)]


def test_what_followed_is_the_next_run_with_its_folder_and_a_pipe_is_no_pass(shop):
    for _ in range(2):
        session = Session(shop).command("npm test", "fatal: licence server unreachable", 1).command("git status")
        session.command("cd web && npm test | head -1", "Starting")
    overview = run("memory", "patterns").stdout
    assert "then $ cd web && npm test | head -1 -> exit status hidden" in overview
    assert "git status" not in overview and "rerun" not in overview


MINER = """
class Shouts(Miner):
    name, version = "shouts", "VERSION"
    def observe(self, trace, events):
        if any("boom" in each.text for each in events):
            raise ValueError("cannot read this one")
        return [Observation(key="VERSION", events=(each.number,)) for each in events if each.text.isupper()]
    def patterns(self, history):
        found = [(each.trace.id, seen) for each in history for seen in each.observations]
        occurrences = tuple(Occurrence(trace_id=name, events=seen.events) for name, seen in found)
        yield Pattern(kind="shout", key="all", label=found[0][1].key, occurrences=occurrences)

@hookimpl
def beacon_miners():
    yield Shouts()
"""


def test_a_new_version_of_a_miner_observes_kept_events_again(monkeypatch, shop):
    session = Session(shop, "HELP")
    for version in ("v1", "v2"):
        install_plugin(monkeypatch, "shouts", MINER.replace("VERSION", version))
        assert [each["label"] for each in json.loads(spawn("memory", "patterns", "--json").stdout)["patterns"]] == [
            version
        ]
        session.path.unlink(missing_ok=True)


def test_a_miner_that_raises_costs_only_its_own_findings(monkeypatch, shop):
    install_plugin(monkeypatch, "shouts", MINER)
    session = stumble(shop, prompt="boom")
    done = spawn("memory", "suggest")
    assert "PYTHONPATH" in done.stdout
    assert f"shouts could not read 1 trace, such as {session.id}: ValueError" in done.stderr
    assert "the miner shouts failed, so its patterns are left out: IndexError" in done.stderr


def test_impact_counts_by_pattern_also_for_a_lesson_that_cites_one_failure(shop):
    sessions = [break_rule(shop, name) for name in "abcd"]
    Session(shop)
    remember(sessions[0], "Handle errors, or errcheck fails", "Also in tests.", "--events", "3")
    [lesson] = ask("memory", "impact")["lessons"]
    assert lesson["before"] == {"hit": 4, "sessions": 5}
    assert ask("memory", "suggest")["suggestions"] == [] and patterns()[0]["state"] == "approved"


def test_a_lesson_written_for_a_pattern_keeps_its_link_for_recall_and_impact(shop):
    for name in ("alpha", "beta"):
        Session(shop).command("make", f"fatal: licence server unreachable: {name} feature", 1)
    [pattern] = patterns()
    create = ("memory", "candidates", "create", "--pattern", pattern["id"][8:14])
    assert "has no draft" in run(*create, code=1).stderr
    candidate = ask(*create, "--kind", "gotcha", "--title", "Join the VPN", "--body", "Builds need it.")
    assert len(candidate["evidence"]) == 2
    run("memory", "candidates", "approve", candidate["id"])
    for name in ("alpha", "beta"):
        [entry] = ask("memory", "recall", f"fatal: licence server unreachable: {name} feature")["context"]
        assert entry["match"] == "strong"
    assert ask("memory", "impact")["lessons"][0]["before"]["hit"] == 2


LESSON = ("memory", "candidates", "create", "--kind", "convention", "--title", "Sign off", "--body", "Always.")


def test_a_lesson_may_cite_several_traces_or_none(shop, home, monkeypatch):
    one, other = stumble(shop), stumble(shop)
    evidence = ask(*LESSON, "--trace", one.id, "--trace", f"{other.name}#2-3")["evidence"]
    assert [(each["trace_id"], len(each["event_ids"])) for each in evidence] == [(one.id, 3), (other.id, 2)]
    assert "ID#14-19" in run(*LESSON, "--trace", one.id, "--trace", other.id, "--events", "2", code=2).stderr
    assert "another project" in run(*LESSON, "--trace", one.id, "--trace", stumble(home / "blog").id, code=1).stderr
    stated = ask(*LESSON)
    assert (stated["evidence"], stated["project"]["path"]) == ([], str(shop))
    monkeypatch.chdir(home)
    assert "--project PATH" in run(*LESSON, code=1).stderr


def test_a_pattern_in_detail_has_the_error_the_fix_and_the_date(shop):
    stumble(shop, day="2026-03-02")
    detail = run("memory", "patterns", patterns()[0]["id"]).stdout
    assert f"#2 $ pytest -> failed: {MISSING}\n  #3 $ PYTHONPATH=src pytest -> ok" in detail
    assert "2026-03-02 session:claude_code:" in detail


@pytest.mark.parametrize("filler", ["x", "錯"])
def test_text_for_reading_keeps_within_its_budget(shop, filler):
    for _ in range(2):
        session = Session(shop, "The first prompt")
        for number in range(150):
            name = "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
            session.command(f"tool{name} {filler * 300}", f"fatal: z{name} q{name} broke {filler * 300}", 1)
        session.reply("The ending")
    overview = run("memory", "patterns").stdout.split("\n")
    assert 5000 < tokens(overview) <= 8000 and "more are left out" in overview[-4]
    assert tokens([run("memory", "patterns", patterns()[0]["id"]).stdout]) <= 2000
    brief = run("endpoint", "traces", "show", session.id, "--brief").stdout
    assert 4000 < tokens([brief]) <= 6000
    assert "#1 person: The first prompt" in brief and brief.endswith("agent: The ending\n") and "\n… " in brief


def test_events_are_filtered_by_status(shop):
    session = stumble(shop).command("make | tail", "error: hidden by the pipe").reply("Done")
    shown = ask("endpoint", "traces", "show", session.id, "--status", "failed,denied")["events"]
    assert [each["number"] for each in shown] == [2, 4]
    assert "not one of" in run("endpoint", "traces", "show", session.id, "--status", "bad", code=2).stderr


def test_search_says_when_it_takes_a_flag_for_a_word(shop):
    Session(shop).command("git commit --no-verify")
    found = run("endpoint", "traces", "search", "--no-verify")
    assert "session:" in found.stdout and "--no-verify is not a flag of this command" in found.stderr


def test_impact_advises_a_pin_for_what_sessions_keep_meeting_and_an_unpin_after_long_quiet(shop):
    sessions = [break_rule(shop, name) for name in "abc"]
    memory = remember(sessions[0], "Handle errors, or errcheck fails", "Also in tests.", "--events", "3")
    assert f"worth pinning: `beacon memory pin {memory['id'][:15]}`" in run("memory", "impact").stdout
    run("memory", "pin", memory["id"], "--yes")
    [lesson] = ask("memory", "impact")["lessons"]
    assert (lesson["pinned"], lesson.get("advice")) == (True, None)
    for day in range(1, 31):
        Session(shop, f"Add page {day}", day=f"2099-01-{day:02}")
    assert ask("memory", "impact")["lessons"][0]["advice"] == "unpin"
