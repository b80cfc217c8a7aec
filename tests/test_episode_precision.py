import pytest
from support import Session, ask

from beacon_core import Event, exit_status, find_episodes
from beacon_core.learning.symptoms import key, output_signature, signature_keys

REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"
GRADLE = "FAILURE: Build failed with an exception.\n\n* What went wrong:\n{}\n\n* Try:\n> Run with --info"
NO_ZOD = "Error: Cannot find module 'zod'"


def ok(command):
    return Event(type="command", command=command, exit_code=0, status=exit_status(0))


def no(command, output=REFUSED):
    return Event(type="command", command=command, output=output, exit_code=1, status=exit_status(1))


def edit(path, diff="+x"):
    return Event(type="file", path=path, diff=diff, status="ok")


def titles(*events):
    return [each.draft.title for each in find_episodes(events) if each.score >= 0.48]


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("connect ECONNREFUSED localhost:{}", 5432, 6379),
        (GRADLE, "> Could not find a:b.", "> Could not find c:d."),
        (GRADLE, "Task 'lint' is ambiguous.", "Gradle daemon disappeared."),
        ("CMake Error at CMakeLists.txt:3 (find_package):\n  No configuration for {}", "Qt", "Boost"),
        ("npm error code EACCES\nnpm error syscall {}", "mkdir", "symlink"),
        ("Error: Cannot find module '{}'", "lodash/fp", "next/jest"),
        ("bash: {}: Permission denied", "./gradlew", "bin/setup"),
        ("KeyError: '{}'", "SECRET_KEY", "HOME"),
        ("Error: {}", "ENOSPC", "EMFILE"),
        ("--- FAIL: {} (0.01s)", "TestOpen", "TestClose"),
    ],
)
def test_the_detail_tells_problems_apart(template, one, other):
    assert len({output_signature(template.format(one)), output_signature(template.format(other)), ""}) == 3


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("{}" + REFUSED, "", "api-1  | "),
        ("{}" + REFUSED, "#7 0.512 ", "api:test: "),
        ("connect ECONNREFUSED {}", "127.0.0.1:5432", "::1:5432"),
        ("connect ECONNREFUSED localhost:{}", 41873, 50211),
        ("npm {} Missing script: lint", "ERR!", "error"),
        ("{}: " + NO_ZOD, "a.ts(1,2)", "src/b.ts:3:4"),
    ],
)
def test_where_an_error_was_printed_does_not_split_it(template, one, other):
    assert output_signature(template.format(one)) == output_signature(template.format(other)) != ""


def test_a_pasted_header_and_detail_match_their_signature():
    output = "npm error code EACCES\nnpm error syscall mkdir"
    assert key(output_signature(output)) in signature_keys(output)


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("git commit -m x", "git commit --no-verify -m x"),
        ("git push", "HUSKY=0 git push"),
        ("git push", "export HUSKY=0 && git push"),
        ("mvn package", "mvn package -DskipTests"),
        ("npm publish", "npm publish --dry-run"),
        ("dotnet test", "dotnet test --filter Unit"),
        ("npx jest", "npx jest -u"),
    ],
)
def test_bypassing_a_check_is_no_fix(failed, passed):
    assert titles(no(failed), ok(passed)) == []


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("cargo test", "RUST_BACKTRACE=1 cargo test"),
        ("cargo test", "export RUST_LOG=debug && cargo test"),
        ("./gradlew test", "./gradlew test --stacktrace"),
        ("curl localhost", "curl -i localhost"),
        ("npm test", "docker compose logs db && npm test"),
        ("npm test", "npm run build && npm test"),
    ],
)
def test_a_retry_with_an_incidental_change_is_no_fix(failed, passed):
    assert titles(no(failed), ok(passed)) == []


@pytest.mark.parametrize("error", ["fatal: Could not resolve host: a.test", "Failed to connect: Connection timed out"])
def test_a_network_error_is_routine(error):
    assert titles(no("git fetch", error), ok("make setup"), ok("git fetch")) == []


def test_another_job_is_not_the_pass():
    assert titles(no("cargo test", "bash: cargo: command not found"), ok("npm test")) == []
    assert titles(no("cd api && npm test"), ok("cd web && npm test")) == []


def test_finishing_the_agents_own_work_is_no_lesson():
    broken = no("npm test", "npm error Unexpected token in JSON")
    assert titles(edit("package.json"), broken, edit("package.json"), ok("npm test")) == []
    install = no("npm test", NO_ZOD), ok("npm install zod"), ok("npm test")
    assert titles(edit("a.ts", "+import z from 'zod'"), *install) == []
    assert titles(edit("a.ts"), *install) == ["Run `npm install zod` before `npm test`"]
    missing = no("pytest", "No module named 'shop.tax'")
    assert titles(missing, edit("shop/tax.py"), ok("pip install -e ."), ok("pytest")) == []


@pytest.mark.parametrize(
    ("failed", "error", "passed", "title"),
    [
        ("go vet", "a.go:8:2: missing go.sum entry", "go mod tidy && go vet", "Run `go mod tidy` when"),
        ("tsc", "a.ts(1,2): error TS2305: no member", "prisma generate && tsc", "Run `prisma generate` when"),
        ("npm test", "expect(received).toBe(expected)", "TZ=UTC npm test", "Set `TZ=UTC`"),
        ("cargo test", "error[E0432]: unresolved import", "cargo test --features db", "Pass `--features db`"),
        ("cargo build", "error[E0554]: not on stable", "cargo +nightly build", "Pass `+nightly`"),
        ("mvn -pl api test", "[ERROR] Could not find artifact", "mvn -pl api -am test", "Pass `-am` to `mvn test`"),
        ("gradle test", "Minimum supported version is 8", "./gradlew test", "Use `./gradlew test`"),
        (
            "pnpm --filter web build",
            "a.ts(1,2): error TS2307: Cannot find module 'ui'",
            "pnpm --filter ui build && pnpm --filter web build",
            "Run `pnpm --filter ui build` before `pnpm build`",
        ),
    ],
)
def test_unchanged_code_that_then_passes_is_a_lesson(failed, error, passed, title):
    [found] = titles(no(failed, error), ok(passed))
    assert found.startswith(title)


@pytest.mark.parametrize("path", ["local.properties", "dev.tfvars"])
def test_a_settings_file_is_a_build_file(path):
    assert titles(no("make", "REGION must be set"), edit(path), ok("make")) == [f"Update `{path}` to make `make` work"]


def test_a_long_set_up_step_keeps_its_subject_in_the_title():
    install = ok("sudo apt-get install -y --no-install-recommends libpq-dev")
    assert titles(no("make", "ld: cannot find -lpq"), install, ok("make")) == [
        "Run `apt-get install libpq-dev` before `make`"
    ]


@pytest.mark.parametrize(
    ("command", "text", "title"),
    [
        ("mvn test", "Use ./mvnw, not mvn.", "Use ./mvnw, not mvn"),
        ("helm upgrade a", "Never helm upgrade from a laptop", "Never helm upgrade from a laptop"),
        ("npm i", "No, this is a pnpm repo", "This is a pnpm repo"),
        ("pytest", "No, tests have to run inside the container", "Tests have to run inside the container"),
        ("npm i", "Don't use npm here. Use pnpm.", "Don't use npm here; use pnpm"),
        ("pytest", "Actually, add a test for the empty case here.", None),
        ("npm i", "No, use blue here instead of green.", None),
        ("git add .", "Wait, don't commit, I want to look at the diff first.", None),
    ],
)
def test_a_correction_outlasts_the_task(command, text, title):
    assert titles(ok(command), Event(type="user_message", text=text), ok("./mvnw test")) == [title] * bool(title)


def test_different_cures_with_one_title_are_both_suggested(shop):
    for name in ("libfoo", "libbar"):
        cure = f"export LIBRARY_PATH=/opt/vendor/toolchains/current/{name}"
        Session(shop).command("make", f"ld: cannot find -l{name}", 1).command(cure).command("make")
    one, other = ask("memory", "suggest")["suggestions"]
    assert one["title"] == other["title"] and one["body"] != other["body"]
