from functools import partial

import mining
import pytest
from mining import MINERS, MISSING, REFUSED, denied, edit, no, ok, reply, tool

from beacon_core.testing import check_miner, mine

titles = partial(mining.titles, "failing_calls")
drafts = partial(mining.drafts, "failing_calls")
NOT_PERMITTED = "listen tcp 127.0.0.1:0: bind: operation not permitted"
NO_ZOD = "Error: Cannot find module 'zod'"

PLAIN = {
    "Set `PYTHONPATH=src` when running `pytest`": [no("pytest", MISSING), ok("ls"), ok("PYTHONPATH=src pytest")],
    "Set `PYTHONPATH=.` when running `pytest`": [
        ok("pytest 2>&1 | tail", f"E   {MISSING}\n1 error"),
        ok("PYTHONPATH=. pytest | tail", "3 passed"),
    ],
    "Set `DATABASE_URL=x` when running `cargo test`": [
        no("cargo test", "error: DATABASE_URL must be set"),
        ok("export DATABASE_URL=x"),
        ok("cargo test"),
    ],
    "Use `uv run pytest`, not `pytest`": [no("pytest -q", MISSING), ok("uv run pytest -q")],
    "Use `python3`, not `python`": [no("python a.py", "bash: python: command not found"), ok("python3 a.py")],
    "Run `pip install -e .` before `pytest`": [no("pytest", MISSING), ok("pip install -e . && pytest")],
    "Run `make generate` before `pytest`": [
        no("pytest", "No module named 'shop.generated'"),
        ok("make generate"),
        ok("pytest"),
    ],
    "Run `apt-get install libpq-dev` before `make`": [
        no("make", "ld: cannot find -lpq"),
        ok("sudo apt-get install -y --no-install-recommends libpq-dev"),
        ok("make"),
    ],
    "Use `make generate`, not `make schemas`": [
        no("make schemas", "make: *** No rule to make target 'schemas'.  Stop."),
        ok("make generate"),
    ],
    "Run `npm test` from `web`": [
        no("npm test", "npm error enoent Could not read package.json"),
        ok("cd web && npm test"),
    ],
    "Do not pass `--stat` to `gh pr diff`": [no("gh pr diff 7 --stat", "unknown flag: --stat"), ok("gh pr diff 7")],
    "Do not pass `.md` files to `gofmt`": [
        no("gofmt -w a.go README.md", "README.md:1:1: illegal character U+0023 '#'"),
        ok("gofmt -w a.go"),
    ],
    "Quote a pattern or URL that is meant for the program: this shell stops at an unmatched glob": [
        no("grep -r x --include=*.go .", "zsh: no matches found: --include=*.go"),
        ok("grep -r x --include='*.go' ."),
    ],
    "Ask to run `go test` outside the sandbox": [
        no("go test ./...", NOT_PERMITTED),
        ok("go test ./...", escalated=True),
    ],
    "Do not call `review` with `model=tiny`": [
        tool("review", "The 'tiny' model is not supported", model="tiny", depth=2),
        tool("review", depth=2),
    ],
}


@pytest.mark.parametrize("title", PLAIN)
def test_one_session_is_enough_when_the_link_is_plain(title):
    assert titles(PLAIN[title]) == [title]


UNEXPLAINED = {
    "Run `docker compose up -d db` before `npm test`": [no("npm test"), ok("docker compose up -d db"), ok("npm test")],
    "Set `TZ=UTC` when running `npm test`": [no("npm test", "Error: dates differ by an hour"), ok("TZ=UTC npm test")],
    "Pass `--features` to `cargo test`": [
        no("cargo test", "error: unresolved import db"),
        ok("cargo test --features db"),
    ],
    "Use `pnpm`, not `npm`": [no("npm install", 'npm error Unsupported URL Type "workspace:"'), ok("pnpm install")],
    "Pass `Shop.sln` to `dotnet build`": [
        no("dotnet build", "MSBUILD : error MSB1011: Specify which project or solution file to use"),
        ok("dotnet build Shop.sln"),
    ],
}


@pytest.mark.parametrize("title", UNEXPLAINED)
def test_any_other_cure_needs_a_second_session(title):
    assert titles(UNEXPLAINED[title]) == []
    assert titles(UNEXPLAINED[title], UNEXPLAINED[title]) == [title]


NOISE = {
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


CURED = [no("npm test"), ok("make db"), ok("npm test")]


def test_a_step_is_a_bystander_if_an_unchanged_rerun_passes_as_often():
    rerun = [no("npm test"), ok("npm test")]
    assert titles(CURED, CURED, rerun) == ["Run `make db` before `npm test`"]
    assert titles(CURED, CURED, rerun, rerun) == []


def test_a_change_is_no_cure_if_the_job_fails_as_often_with_it():
    cured = [no("npm test"), ok("CI=1 npm test")]
    assert titles(cured, cured) == ["Set `CI=1` when running `npm test`"]
    assert titles(cured, cured, [no("CI=1 npm test")], [no("CI=1 npm test")]) == []


def test_a_draft_gives_the_counts_with_and_without_and_its_scope():
    cured, adopted = [no("pytest", MISSING), ok("uv run pytest")], [ok("uv run pytest"), ok("uv run pytest -q")]
    [draft] = drafts(cured, cured, adopted)
    assert "failed so in 2 of 2 runs without the fix, and in 0 of 4 with it; 1 later session did it" in draft.body
    assert "machine" in draft.tags and "particular to this machine" in draft.body
    [draft] = drafts(PLAIN["Run `npm test` from `web`"])
    assert "machine" not in draft.tags and "true of the project" in draft.body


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


def test_an_error_met_once_and_never_again_is_dropped():
    once, quiet = PLAIN["Do not pass `--stat` to `gh pr diff`"], [ok("make")]
    assert len(titles(once, *[quiet] * 9)) == 1
    assert titles(once, *[quiet] * 10) == titles(*[quiet] * 24, once) == []


def test_a_shell_left_in_a_subfolder_is_one_lesson():
    add = [no("git add web/a.ts", "fatal: pathspec 'web/a.ts' did not match any files", cwd="/project/web")]
    enter = [no("cd web && npm test", "bash: cd: web: No such file or directory", cwd="/project/web")]
    assert titles(add, enter) == ["After `cd` into `web`, go back to the repository root before using paths from it"]


def test_a_hook_is_blamed_on_the_step_that_never_passes():
    session = [ok("git pull"), denied("gh pr merge 3 && git pull", "Hook PreToolUse:Bash denied this tool")]
    assert titles(session, session) == ["A hook denies `gh pr merge` here: ask instead of running it"]


def test_a_script_or_program_that_is_not_there_is_named_until_it_has_run():
    session = [no("bun run typecheck", 'error: Script not found "typecheck"'), ok("bunx tsc --noEmit")]
    [draft] = drafts(session, session)
    assert draft.title == "There is no `bun run typecheck` here" and "went on with `tsc`" in draft.body
    assert titles(session, session, [ok("bun run typecheck")]) == []
    session = [no("tree src", "bash: tree: command not found")]
    assert titles(session, session) == ["`tree` is not installed here"]


def test_a_call_that_keeps_being_made_wrongly_is_shown_with_what_passed():
    sessions = [
        [no(f"cargo test {one} {other}", f"error: unexpected argument '{other}' found"), ok(f"cargo test {one}")]
        for one, other in (("parse", "lex"), ("load", "store"), ("read_all", "write_all"))
    ]
    [draft] = drafts(*sessions)
    assert (
        draft.title.startswith("`cargo test` keeps failing with") and "What passed next was `cargo test " in draft.body
    )


def test_a_job_that_usually_times_out_is_named():
    session = [no("scan all", "Command timed out after 2m"), ok("rg x")]
    [draft] = drafts(session, session, session)
    assert draft.title == "`scan all` usually times out here" and "`rg`" in draft.body
    [draft] = drafts(session, session, session, [ok("scan all")])
    assert draft.title.endswith(": allow it more time") and "`rg`" not in draft.body


def test_a_path_inside_the_project_is_not_particular_to_the_machine():
    def tags(value):
        return drafts([no("pytest", MISSING), ok(f"PYTHONPATH={value} pytest")])[0].tags

    assert ("machine" in tags("src"), "machine" in tags("/opt/lib")) == (False, True)


def test_a_file_that_must_be_updated_each_time_is_named_with_the_agents_account():
    def session(number):
        note = reply(f"The registry expects {number} plugins and now there are more.")
        return [edit("a.py"), no("make", "error: plugin registry mismatch"), note, edit("count.py"), ok("make")]

    [draft] = drafts(*map(session, (3, 4, 5)))
    assert draft.title.startswith("Update `count.py` when `make` fails") and "The registry expects" in draft.body


def test_a_title_never_holds_a_command_that_is_cut_off():
    setting = "PYTHONPATH=" + "/".join(["long"] * 30)
    assert titles([no("pytest", MISSING), ok(f"{setting} pytest")]) == ["Set `PYTHONPATH` when running `pytest`"]


def test_it_conforms():
    check_miner(MINERS["failing_calls"], [*PLAIN.values(), [no("make", REFUSED)]], examples=5)


def test_a_prefix_that_refuses_the_command_is_dropped_and_no_unrelated_call_is_credited():
    refused = no("acme bun run test", "error: unrecognized subcommand 'bun'")
    assert titles([refused, ok("acme git status"), ok("bun run test")]) == ["Run `bun` without `acme` in front"]
    assert titles([refused, ok("acme git status")]) == []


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


def test_a_retry_that_gets_as_far_as_the_code_shows_what_was_wrong_with_the_call():
    refused = no("cargo test -p shop-cli", "error: package ID specification `shop-cli` did not match any packages")
    compiling = "   Compiling shop\n" * 9 + "error[E0425]: cannot find value `total`"
    assert titles([refused, no("cargo test", compiling)]) == ["Do not pass `-p shop-cli` to `cargo test`"]


def test_a_formatter_that_keeps_answering_a_check_is_advised_before_it():
    unformatted = no("make", "Diff in src/a.rs:3:\n-a\n+b\nmake: *** [fmt-check] Error 1")
    assert titles(*[[unformatted, ok("cargo fmt")]] * 3) == ["Run `cargo fmt` after editing, before `make`"]
    assert titles(*[[unformatted, edit("src/a.rs"), ok("cargo fmt")]] * 3) == []
    assert titles(*[[no("make"), ok("cargo fmt")]] * 3) == []
    [draft] = drafts(*([unformatted, ok(f"gofmt -w {name}.go")] for name in "abc"))
    assert "Do: run `gofmt -w` on what you edited" in draft.body


def test_a_commit_hook_that_keeps_failing_names_the_check_to_run_first():
    def rejected(name):
        output = f"{name}.ts(1,2): error TS2304: Cannot find name '{name}'.\nhusky - pre-commit script failed (code 2)"
        return [no("git commit -m x", output), edit(f"{name}.ts"), ok("npm run typecheck"), ok("git commit -m x")]

    assert titles(*map(rejected, "abc")) == ["Run `npm run typecheck` before `git commit`: its hook keeps failing"]


REFUSALS = {
    "`cat` does not accept `-A` here": [no("sed -n 1p a | cat -A", "cat: illegal option -- A\nusage: cat [-e]")],
    "`Skill` has no `ship` here: do without it": [tool("Skill", "Unknown skill: ship", skill="ship")],
    "Quote a word that starts with `=`, as in `echo ===`": [no("ls; echo ===; pwd", "a\n(eval):1: == not found")],
}


@pytest.mark.parametrize("title", REFUSALS)
def test_what_is_always_refused_is_a_lesson_without_a_retry(title):
    assert (titles(REFUSALS[title]), titles(*[REFUSALS[title]] * 2)) == ([], [title])


def test_a_refused_name_gives_way_to_its_full_form_and_is_no_lesson_once_it_is_accepted():
    refused = [[tool("Skill", "Unknown skill: ship", skill="ship")]] * 2
    assert titles(*refused, [tool("Skill", skill="acme:ship")]) == ["`Skill` has no `ship` here: use `acme:ship`"]
    assert titles(*refused, [tool("Skill", skill="ship")]) == []


def test_an_option_is_not_called_never_accepted_when_passing_calls_cannot_show_it():
    refused = [[no("git -C web status", "error: unexpected argument '-C' found")]] * 2
    assert titles(*refused, [ok("git -C web status")]) == []


def test_installing_two_things_is_two_lessons():
    def installed(name):
        return [no(f"{name} x", f"bash: {name}: command not found"), ok(f"brew install {name}"), ok(f"{name} x")]

    assert sorted(titles(*map(installed, ["buf", "buf", "yq", "yq"]))) == [
        "Run `brew install buf` before `buf x`",
        "Run `brew install yq` before `yq`",
    ]


NO_CURES = {
    "a strict flag left out": [no("cc -Werror a.c", "cc1: all warnings being treated as errors"), ok("cc a.c")],
    "a wrapper that timed out": [no("timeout 9 sim", "Command 'timeout 9 sim' was stopped early"), ok("sim")],
    "a step before a timeout": [no("train", "(timed out after 600s)"), ok("shuffle data"), ok("train")],
    "reading the help": [no("mailer", "No module named 'mailer.conf'"), ok("mailer-ctl -h"), ok("mailer")],
}


@pytest.mark.parametrize("name", NO_CURES)
def test_what_merely_came_before_a_pass_is_not_advised(name):
    assert titles(NO_CURES[name], NO_CURES[name]) == []


def test_a_query_about_a_missing_program_is_not_a_way_to_run_it():
    asked = [no("engine", "sh: 1: engine: not found"), ok("dpkg -L engine")]
    assert titles(asked, asked) == ["`engine` is not installed here"]
