from functools import partial

import mining
import pytest
from mining import MINERS, MISSING, REFUSED, denied, edit, mine_sessions, no, ok, reply, tool
from support import fake_token

from beacon_core.testing import check_miner, mine

titles = partial(mining.titles, "failing_calls")
drafts = partial(mining.drafts, "failing_calls")
found = partial(mine_sessions, "failing_calls")
NOT_PERMITTED = "listen tcp 127.0.0.1:0: bind: operation not permitted"
NO_ZOD = "Error: Cannot find module 'zod'"

PLAIN = {
    "Set `PYTHONPATH=src` when running `pytest`": [no("pytest", MISSING), ok("ls"), ok("PYTHONPATH=src pytest")],
    "Set `PYTHONPATH=.` when running `pytest`": [
        ok("pytest 2>&1 | tail", f"E   {MISSING}\n1 error"),
        ok("PYTHONPATH=. pytest | tail", "3 passed"),
    ],
    "Set `DATABASE_URL` when running `cargo test`": [
        no("cargo test", "error: DATABASE_URL must be set"),
        ok("export DATABASE_URL=x"),
        ok("cargo test"),
    ],
    "Use `uv run pytest`, not `pytest`": [no("pytest -q", MISSING), ok("uv run pytest -q")],
    "Use `python3`, not `python`": [no("python a.py", "bash: python: command not found"), ok("python3 a.py")],
    "Do not wrap commands in `timeout`: it is missing here": [
        no("timeout 9 make", "zsh: command not found: timeout"),
        ok("make"),
    ],
    "Run `bun` without `rtk` in front": [
        no("rtk bun run test", "error: unrecognized subcommand 'bun'"),
        ok("rtk git status"),
        ok("bun run test"),
    ],
    "Quote a pattern or URL that is meant for the program: this shell stops at an unmatched glob": [
        no("grep -r x --include=*.go .", "zsh: no matches found: --include=*.go"),
        ok("grep -r x --include='*.go' ."),
    ],
    "Ask to run `go test` outside the sandbox": [
        no("go test ./...", NOT_PERMITTED),
        ok("go test ./...", escalated=True),
    ],
}


@pytest.mark.parametrize("title", PLAIN)
def test_one_session_is_enough_when_the_link_is_plain(title):
    assert titles(PLAIN[title]) == [title]


UNEXPLAINED = {
    "Set `JOBS=1` when running `npm test`": [no("npm test", "Error: workers clash"), ok("JOBS=1 npm test")],
    "Use `pnpm`, not `npm`": [no("npm install", 'npm error Unsupported URL Type "workspace:"'), ok("pnpm install")],
}


@pytest.mark.parametrize("title", UNEXPLAINED)
def test_any_other_cure_needs_a_second_session(title):
    assert titles(UNEXPLAINED[title]) == []
    assert titles(UNEXPLAINED[title], UNEXPLAINED[title]) == [title]


NOISE = {
    "a step in between": [no("pytest", MISSING), ok("pip install -e ."), ok("pytest")],
    "an option dropped": [no("gh pr diff 7 --stat", "unknown flag: --stat"), ok("gh pr diff 7")],
    "another folder": [no("npm test", "npm error enoent Could not read package.json"), ok("cd web && npm test")],
    "a document edited too": [no("make docs"), edit("README.md"), ok("CI=1 make docs")],
    "a variable beside a bypass": [no("git commit -m x"), ok("CI=1 git commit --no-verify -m x")],
    "red, edit, green": [no("pytest", "AssertionError: 1 is not 2"), edit("a.py"), ok("pytest -q")],
    "a module being written": [no("pytest", MISSING), edit("shop.py"), ok("pip install -e ."), ok("pytest")],
    "an import just added": [edit("a.ts", "+import 'zod'"), no("npm test", NO_ZOD), ok("npm test")],
    "an unchanged rerun": [no("make test"), ok("sleep 5"), ok("make test")],
    "a look in between": [no("git fetch", "fatal: repository not found"), ok("git config --get a.b"), ok("git fetch")],
    "a probe": [no("grep -r x src", "grep: src: No such file or directory"), ok("grep -r x lib")],
    "a mistyped flag": [no("tsc --noemti", "error: unknown option --noemti"), ok("tsc --noemit")],
    "more output": [no("cargo test"), ok("RUST_BACKTRACE=1 cargo test --verbose")],
    "a narrower run": [no("pytest tests", MISSING), ok("pytest tests/unit")],
    "hidden by a pipe": [no("pytest", MISSING), ok("PYTHONPATH=a pytest | tail", "2 failed, 1 passed")],
    "hidden by or-true": [no("pytest", MISSING), ok("PYTHONPATH=a pytest || true")],
    "another job": [no("cargo test"), ok("npm test")],
    "another package": [no("cd api && npm test"), ok("cd web && npm test")],
    "another subcommand": [no("git merge a", "Automatic merge failed; fix conflicts"), ok("git checkout --theirs a")],
    "a lock removed": [
        no("git add a", "fatal: Unable to create 'index.lock'"),
        ok("rm .git/index.lock"),
        ok("git add a"),
    ],
    "a hook skipped": [no("git commit -m x"), ok("git commit --no-verify -m x")],
    "a hook turned off": [no("git push"), ok("export HUSKY=0 && git push")],
    "signing skipped": [no("git commit -m x", "error: gpg failed to sign"), ok("git commit --no-gpg-sign -m x")],
    "force": [no("git add a", "paths are ignored; use -f"), ok("git add -f a")],
    "root": [no("make install", "cp: /usr/bin/a: Permission denied"), ok("sudo make install")],
    "tests skipped": [no("mvn package"), ok("mvn package -DskipTests")],
    "a guard worked around": [denied("make deploy", "Blocked: deploy is not allowed"), ok("X=1 make deploy")],
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_is_no_cure_however_often_it_recurs(name):
    assert titles(NOISE[name], NOISE[name]) == []


def test_a_change_is_a_bystander_if_an_unchanged_rerun_passes_as_often():
    cured, rerun = [no("npm test"), ok("CI=1 npm test")], [no("npm test"), ok("npm test")]
    assert titles(cured, cured, rerun) == ["Set `CI=1` when running `npm test`"]
    assert titles(cured, cured, rerun, rerun) == []


def test_a_change_is_no_cure_if_the_job_fails_as_often_with_it():
    cured = [no("npm test"), ok("CI=1 npm test")]
    assert titles(cured, cured) == ["Set `CI=1` when running `npm test`"]
    assert titles(cured, cured, [no("CI=1 npm test")], [no("CI=1 npm test")]) == []


def test_a_draft_gives_the_counts_with_and_without_and_its_scope():
    cured, adopted = [no("pytest", MISSING), ok("uv run pytest")], [ok("uv run pytest"), ok("uv run pytest -q")]
    [draft] = drafts(cured, cured, adopted)
    assert "failed so in 2 of 2 runs without the fix, and in 0 of 4 with it; 1 later session did it" in draft.body
    assert "machine" in draft.tags and "particular to this machine" in draft.body


def test_several_errors_with_one_cure_are_one_lesson_and_two_cures_are_two():
    one = [no("go test ./...", NOT_PERMITTED), ok("go test ./...", escalated=True)]
    other = [no("go test ./...", "lookup proxy.test: no such host"), ok("go test ./...", escalated=True)]
    [pattern] = mine(MINERS["failing_calls"], [one, other])
    assert len(pattern.occurrences) == 2
    lib = [no("pytest", MISSING.replace("shop", "tax")), ok("PYTHONPATH=lib pytest")]
    assert len(titles(lib, PLAIN["Set `PYTHONPATH=src` when running `pytest`"])) == 2


def test_an_error_is_one_pattern_whatever_the_command_and_the_place():
    sessions = [[no(command, f"{place}: cannot reach the licence server")] for command, place in (
        ("make", "a.c:1:2"), ("npm run build", "tools"), ("./ci.sh", "b.c:9:9: error"),
    )]  # fmt: skip
    [pattern] = mine(MINERS["failing_calls"], sessions)
    assert (len(pattern.occurrences), pattern.draft) == (3, None)


def test_a_line_that_passing_runs_print_too_is_not_the_error():
    banner = "error: could not load the optional theme"
    sessions = [[ok("make", banner), no("make", f"{banner}\nfatal: no licence for {name}")] for name in "12"]
    [pattern] = mine(MINERS["failing_calls"], sessions)
    assert "no licence" in pattern.label


def test_an_error_met_once_is_an_accident_in_a_history_of_ten_sessions():
    once, quiet = PLAIN["Set `PYTHONPATH=src` when running `pytest`"], [ok("make")]
    assert len(titles(once, *[quiet] * 8)) == 1
    assert titles(once, *[quiet] * 9) == []


def test_a_program_that_has_since_been_installed_needs_no_launcher():
    cured = [no("go test", "zsh: command not found: go"), ok("mise exec -- go test")]
    assert titles(cured, cured) == ["Use `mise exec -- go`, not `go`"]
    assert titles(cured, cured, [ok("go test")]) == []


def test_a_hook_is_blamed_on_the_step_that_never_passes():
    session = [ok("git pull"), denied("gh pr merge 3 && git pull", "Hook PreToolUse:Bash denied this tool")]
    [pattern] = found(session, session)
    assert (pattern.label, pattern.draft) == ("`gh pr merge`: Hook PreToolUse:Bash denied this tool", None)


def test_a_path_inside_the_project_is_not_particular_to_the_machine():
    def tags(value):
        return drafts([no("pytest", MISSING), ok(f"PYTHONPATH={value} pytest")])[0].tags

    assert ("machine" in tags("src"), "machine" in tags("/opt/lib")) == (False, True)


def test_a_title_never_holds_a_command_that_is_cut_off():
    setting = "PYTHONPATH=" + "/".join(["long"] * 30)
    assert titles([no("pytest", MISSING), ok(f"{setting} pytest")]) == ["Set `PYTHONPATH` when running `pytest`"]


def test_it_conforms():
    check_miner(MINERS["failing_calls"], [*PLAIN.values(), [no("make", REFUSED)]], examples=5)


def test_another_script_is_no_cure_for_one_that_usually_works():
    stumble = [no("npm run lint", 'npm error Missing script: "lint"'), ok("npm run lint:fix")]
    assert titles(stumble, stumble, *[[ok("npm run lint")] * 9] * 2) == []


def test_running_one_test_alone_is_no_cure():
    narrowed = [no("cargo test", "test result: FAILED. 9 passed; 1 failed"), ok("cargo test cart::totals")]
    assert titles(narrowed, narrowed, narrowed) == []


@pytest.mark.parametrize(
    "verdict",
    ['error: script "lint" exited with code 1', "error: could not compile `shop` due to 2 previous errors"],
)
def test_a_line_that_only_says_that_a_run_failed_is_no_pattern(verdict):
    sessions = [[no("acme go", verdict), reply("The acme lint script failed to compile shop.")]] * 5
    assert mine(MINERS["failing_calls"], sessions) == []


def test_an_occurrence_cites_the_steps_that_came_before_the_pass():
    [pattern] = found(*[[no("npm test"), ok("ls"), ok("make db"), ok("npm test")]] * 2)
    assert (pattern.occurrences[0].events, pattern.draft) == ((1, 3, 4), None)


def test_a_tool_that_keeps_refusing_is_a_pattern_without_a_draft():
    [pattern] = found(*[[tool("Skill", "Unknown skill: ship", skill="ship")]] * 2)
    assert (pattern.label, pattern.draft) == ("`Skill`: Unknown skill: ship", None)


def cured_by(name, value):
    return [no("make deploy", f"error: {name} must be set"), ok(f"{name}={value} make deploy")]


@pytest.mark.parametrize("setting", ["PORT=8080", "PYTHONPATH=src:lib/shared", "CACHE_DIR=$PWD/.cache", "CI=true"])
def test_a_plainly_harmless_value_is_quoted(setting):
    assert titles(cured_by(*setting.split("="))) == [f"Set `{setting}` when running `make deploy`"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MNEMONIC", '"' + " ".join(["otter"] * 11) + ' zebra"'),
        ("RPC_URL", "https://node.test/v3/" + fake_token()[-32:]),
        ("LICENCE", "zebra"),
        ("DOOR_PIN", "4711"),
        ("ACCOUNT", "123456789012"),
        ("HOOK_PATH", "T01/B02/zebra9"),
        ("CONFIG_DIR", "/srv/zebra"),
    ],
)
def test_any_other_value_is_nowhere_in_the_pattern_or_its_draft(name, value):
    [pattern] = found(cured_by(name, value))
    assert pattern.draft.title == f"Set `{name}` when running `make deploy`"
    assert value.strip('"')[-4:] not in repr((pattern.key, pattern.label, pattern.draft, pattern.signatures))


def test_a_draft_copies_neither_the_other_variables_of_a_command_nor_its_options():
    line = "OWNER=zebra-crossing gh pr merge 7 --admin"
    [draft] = drafts([no(line, "zebra-crossing: cannot connect to the host"), ok(line, escalated=True)])
    assert draft.title == "Ask to run `gh pr merge` outside the sandbox"
    assert "zebra" not in repr(draft) and "--admin" not in repr(draft)


@pytest.mark.parametrize("wrapper", ["rtk ", "rtk proxy ", "rtk err "])
def test_an_output_filter_in_front_changes_no_pattern(wrapper):
    def session(prefix):
        return [no(f"{prefix}node gen.js"), ok(f"{prefix}cat a.ts"), ok(f"{prefix}CI=1 node gen.js")]

    assert found(session(wrapper), session("")) == found(session(""), session(""))
    assert found(session(wrapper), session(""))[0].label == f"`node gen.js`: {REFUSED}"


@pytest.mark.parametrize("earliest", [MISSING, MISSING.replace("shop", "tax")])
def test_a_pattern_keeps_its_key_when_a_cure_appears(earliest):
    history = [[no("pytest", earliest)], [no("pytest", MISSING)]]
    [before], [after] = found(*history), found(*history, PLAIN["Set `PYTHONPATH=src` when running `pytest`"])
    assert (before.draft, bool(after.draft), after.key) == (None, True, before.key)


def test_the_first_occurrence_is_of_the_error_and_the_job_that_the_label_quotes():
    usual = [no("make", "tools: cannot reach the licence server")]
    [pattern] = found(usual, usual, [no("npm test", "jest: cannot reach the licence server"), ok("npm test")])
    assert pattern.label == f"`make` or `npm test`: {pattern.occurrences[0].text}"
    assert pattern.occurrences[0].text == "tools: cannot reach the licence server"


def test_an_occurrence_cites_the_next_run_of_its_job_and_counts_the_calls_until_then():
    session = [no("make"), ok("ls"), edit("a.c"), no("make", "error: too few gears"), ok("git status"), ok("make")]
    patterns = {each.occurrences[0].text: each.occurrences[0] for each in found(session, session)}
    assert (patterns[REFUSED].events, patterns[REFUSED].calls) == ((1, 4, 6), 3)
    [abandoned] = found(*[[no("make"), ok("npm test")]] * 2)
    assert (abandoned.occurrences[0].events, abandoned.occurrences[0].calls) == ((1,), 1)


def test_an_error_that_a_viewed_issue_quotes_is_no_failure():
    issue = f"title:\tCannot start\n--\nI ran it and got\n{REFUSED}"
    assert found(*[[ok("gh issue view 7 2>&1 | head -50", issue)]] * 2) == []
    [own] = found(*[[ok("gh issue view 7 2>&1 | head -50", REFUSED)]] * 2)
    assert own.label == f"`gh issue view`: {REFUSED}"
    assert len(found(*[[ok("npm run show | head", issue)]] * 2)) == 1


@pytest.mark.parametrize(
    "printed",
    [
        "Usage:\n  shop sync [flags]\n\nFlags:\n      --force  overwrite\n          requires the target to allow it\n",
        "Sync the shop\n...[truncated]...\nwrite; requires the target to allow it\n",
    ],
)
def test_help_text_is_no_error(printed):
    sessions = [[no("shop sync --bad", f"{printed}Error: {why}")] for why in ("disk quota reached", "lost the lease")]
    assert found(*sessions) == []


def test_a_request_for_help_that_exits_with_1_is_no_failure():
    assert found(*[[no("./shop --help", "error: usage:\n  shop sync [flags]\n  shop plan [flags]\n")]] * 2) == []


def test_errors_are_joined_by_their_cause_and_not_by_the_context_around_it():
    def failing(*errors):
        return found(*[[no("./shop sync", f"error: {each}")] for each in errors])

    assert failing("push target refs: object not found", "push target refs: packfile is empty") == []
    assert len(failing("push target refs: packfile is empty", "list source refs: packfile is empty")) == 1


@pytest.mark.parametrize("verdict", ["FAIL", "FAIL\tshop/cart [build failed]", "[lint] ERROR task failed"])
def test_a_bare_verdict_is_no_pattern(verdict):
    assert found(*[[no("go test ./...", verdict)]] * 2) == []


def test_a_compile_error_that_an_edit_mends_counts_for_less_than_one_that_stays_or_keeps_coming_back():
    broken = no("go build ./...", 'cart/total.go:6:2: "strings" imported and not used')
    for miner in ("failing_calls", "named_checks"):
        [slip] = mine_sessions(miner, *[[broken, edit("cart/total.go"), ok("go build ./...")]] * 2)
        [lasting] = mine_sessions(miner, *[[broken, ok("go mod vendor"), ok("go build ./...")]] * 2)
        [belief] = mine_sessions(miner, *[[broken, edit("cart/total.go"), ok("go build ./...")]] * 5)
        assert slip.confidence == 0.2 < min(lasting.confidence, belief.confidence)
