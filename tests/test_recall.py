import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from support import Session, ask, install_plugin, remember, repository, run, spawn, without_root

from beacon_core import Environment, Lesson, Memory, keyword_matches
from beacon_core.memory import lessons
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.recall import serving
from beacon_core.text.terms import UNSPACED, is_unspaced, terms


def store(folder, *lessons, **fields):
    """Memories put straight into the store, oldest first. Each lesson is a title, a body and perhaps a kind."""
    beacon = Beacon(Environment.current(), print)
    with beacon.reviewer() as reviewer, reviewer.store.transaction():
        project, first = reviewer.register_project(beacon.project_at(folder)), len(reviewer.store.memory_ids())
        memories = [
            Memory(
                id=f"memory_{number:08x}{'0' * 24}",
                candidate_id="",
                lesson=Lesson(title=title, body=body, kind=kind[0] if kind else "gotcha"),
                project=project,
                created_at="2026",
                updated_at="2026",
            )
            for number, (title, body, *kind) in enumerate(lessons, first)
        ]
        memories = [evolve(each, **fields) for each in memories]
        for memory in memories:
            reviewer.store.put(memory)
    return memories


def verdicts(text):
    return [(each["match"], each["why"]) for each in ask("memory", "recall", text)["context"]]


def change_records(home, expression):
    with closing(sqlite3.connect(home / ".beacon/endpoint/memory.db")) as database, database:
        database.execute(f"UPDATE beacon_memories SET record = {expression}")


def recalled(text, *flags):
    return [each["title"] for each in ask("memory", "recall", text, *flags)["context"]]


def test_a_whole_task_gets_the_most_relevant_lesson_first(session):
    remember(session, "Run migrations before the integration tests", "Use `make migrate`; the schema is not created.")
    remember(session, "Pin Node 20", "Vite fails on newer versions when tests run.")
    remember(session, "Never edit the lockfile", "Regenerate it with pnpm.")
    titles = recalled("Could you find out why the integration test complains that the schema is missing?")
    assert titles[0].startswith("Run migrations")
    assert "Never edit the lockfile" not in titles
    assert recalled("paint the bicycle shed") == []


def test_at_most_five_come_back_and_only_this_projects(session):
    for number in range(7):
        remember(session, f"Docker tip {number}", "docker")
    remember(Session(repository("blog")), "Docker elsewhere", "docker docker")
    titles = recalled("docker", "--limit", "50")
    assert len(titles) == 5
    assert "Docker elsewhere" not in titles


def test_a_few_characters_from_the_middle_find_a_cjk_lesson(session):
    remember(session, "运行测试之前先迁移数据库", "テストの前にキャッシュを削除する")
    remember(session)
    for query in ("迁移", "移数据库", "キャッシュ", "削除"):
        assert recalled(query) == ["运行测试之前先迁移数据库"]


def test_any_text_is_a_valid_query(session):
    remember(session)
    assert len(ask("memory", "recall", "-", input=b"pytest \xff\x00 don't \"NEAR(")["context"]) == 1

    @given(st.text())
    def check(text):
        assert json.loads(run("memory", "recall", "--json", "--", text).stdout)["returned"] <= 1

    check()


def test_outside_a_project_it_asks_for_one():
    assert "--project" in run("memory", "recall", "pytest", code=1).stderr


def test_reads_work_and_writes_fail_clearly_when_home_is_read_only(session, home):
    memory = remember(session)
    session.prompt("a new turn")
    folder = home / ".beacon/endpoint"
    for path in (*folder.iterdir(), folder):
        path.chmod(0o500)
    assert memory["id"] in spawn("memory", "recall", "pytest", prefix=without_root()).stdout
    listed = spawn("endpoint", "traces", "list", prefix=without_root())
    assert session.id in listed.stdout
    assert "not refreshed" in listed.stderr
    refused = spawn("memory", "edit", memory["id"], "--title", "New", prefix=without_root(), code=1)
    assert "cannot write" in refused.stderr
    assert "sandbox" in refused.stderr


def test_a_lesson_is_found_by_its_evidence(shop):
    session = Session(shop, "Reconcile the ledger").command("make", "Error: cannot lock /tmp/tmpa1b2c3/db after 3s", 2)
    remember(session, "Stop the watcher first", "It holds the file.")
    [entry] = ask("memory", "recall", "I see this: Error: cannot lock /var/tmp/tmpzz11yy/db after 90ms")["context"]
    assert (entry["match"], entry["why"]) == ("strong", "it is about this same error")
    assert recalled("ledger reconciliation") == ["Stop the watcher first"]


def test_identifiers_and_word_forms_match_and_routine_words_do_not(session):
    remember(session, "Set MAX_POOL_SIZE before migrating", "Otherwise getUserProfile fails with an error.")
    for query in ("user profile", "maxPoolSize", "migrations"):
        assert len(recalled(query)) == 1
    assert recalled("Fix the error that the footer shows") == []


def test_a_reply_stays_near_1500_tokens(session):
    for number in range(5):
        remember(session, f"Docker {number} " + "long " * 50, "数据 docker " * 900, "--applicability", "when " * 150)
    printed = run("memory", "recall", "docker", "--json").stdout
    assert json.loads(printed)["returned"] == 5
    assert len(printed.encode()) < 5000


def test_also_has_the_next_best_then_standing_instructions_then_the_rest(shop):
    store(
        shop,
        ("Commit in small steps", "One idea each.", "correction"),
        ("Docker needs the VPN", "Images come from the office registry."),
        ("Prune docker volumes", "Docker volumes fill the disk."),
        ("Show the diff", "Change nothing unasked."),
        ("Vite needs Node 20", "It crashes on 22."),
    )
    reply = ask("memory", "recall", "change the docker volumes", "--limit", "1")
    assert [each["title"] for each in reply["context"]] == ["Prune docker volumes"]
    assert reply["also"] == [
        {"id": "memory_00000001", "title": "Docker needs the VPN"},
        {"id": "memory_00000003", "title": "Show the diff"},
        {"id": "memory_00000000", "title": "Commit in small steps"},
        {"id": "memory_00000004", "title": "Vite needs Node 20"},
    ]
    assert "memory_00000004\tVite needs Node 20" in run("memory", "recall", "docker").stdout


def test_also_leaves_out_other_projects_other_kinds_and_superseded_lessons(shop):
    store(shop, ("Kept", "Text", "workflow"), ("Of another kind", "Text"))
    store(shop, ("Superseded", "Text", "workflow"), superseded_by="memory_1")
    store(repository("blog"), ("Elsewhere", "Text", "workflow"))
    assert [each["title"] for each in ask("memory", "recall", "paint", "--kind", "workflow")["also"]] == ["Kept"]


@pytest.mark.parametrize("title", ["long " * 59, "数据" * 140])
def test_also_lists_forty_lessons_whole_and_counts_those_past_its_budget(shop, title):
    store(shop, *[(title, "Text")] * 40)
    reply = ask("memory", "recall", "paint")
    assert (len(reply["also"]), reply["unlisted"]) == (40, 0)
    store(shop, *[(title, "Text")] * 60)
    printed = run("memory", "recall", "paint", "--json").stdout
    assert len(printed.encode()) < 5600
    assert json.loads(printed)["unlisted"] == 100 - len(json.loads(printed)["also"])


def test_a_short_id_is_long_enough_to_tell_lessons_of_any_project_apart(shop):
    store(shop, ("Here", "Text"), id=f"memory_{'a' * 12}{'0' * 20}")
    store(repository("blog"), ("Elsewhere", "Text"), id=f"memory_{'a' * 12}{'1' * 20}")
    [other] = ask("memory", "recall", "paint")["also"]
    assert other["id"] == f"memory_{'a' * 12}0"
    assert ask("memory", "show", other["id"])["title"] == "Here"


@pytest.mark.parametrize(
    ("folder", "remote", "manifest", "path"),
    [
        ("clone", "git@github.com:acme/order-desk.git", None, "github.com/acme/order-desk"),
        ("clone", None, ("go.mod", "module go.acme.dev/orderdesk/v2\n"), "go.acme.dev/orderdesk"),
        ("clone", None, ("package.json", '{"private": true, "name": "@acme/order-desk"}'), "@acme/order-desk"),
        ("clone", None, ("Cargo.toml", '[package]\nname = "order-desk"\n'), "order_desk"),
        ("order-desk", None, None, "com.acme.OrderDesk"),
    ],
)
def test_a_projects_name_and_module_path_make_no_match_strong(monkeypatch, folder, remote, manifest, path):
    monkeypatch.chdir(root := repository(folder, remote))
    if manifest:
        (root / manifest[0]).write_text(manifest[1])
    store(root, ("Wrap errors", f"wrapcheck rejects a bare error from {path}/billing."))
    assert [match for match, _ in verdicts(path)] == ["weak"]
    assert "strong" not in dict(verdicts(f"FAIL {path}/cart [timeout]"))
    assert [match for match, _ in verdicts(f"{path}/billing: wrapcheck")] == ["strong"]


def test_the_package_at_the_end_of_the_module_path_makes_no_match_strong(shop):
    store(shop, ("Seed the cart first", "Its fixtures are generated."))
    assert verdicts("FAIL github.com/acme/shop/cart 0.5s") == [("weak", "shares cart")]


def test_a_word_of_a_projects_name_still_counts_by_itself(monkeypatch):
    monkeypatch.chdir(root := repository("git-sync"))
    store(root, ("Never let git prompt", "It hangs."))
    assert verdicts("git") == [("strong", "shares git")]


def test_the_folders_of_one_path_are_not_several_rare_words(shop):
    store(shop, ("Regenerate services/backend/modules/billing", "Its stubs go out of date."))
    assert verdicts("panic in services/backend/modules/cart: nil map")[0][0] == "weak"


def test_words_that_most_lessons_have_make_no_match_strong(shop):
    store(shop, *[(f"The ledger service needs {each}", "Text") for each in ("Redis", "Kafka", "Vault", "Consul")])
    assert {match for match, _ in verdicts("ledger service")} == {"weak"}
    assert verdicts("ledger service kafka")[0][0] == "strong"


def test_why_names_only_words_that_the_lesson_has(shop):
    remember(Session(shop, "Reconcile the ledger"), "Migrating needs a database", "Raise MAX_POOL_SIZE first.")
    assert verdicts("migrations of the db ledger")[0][1] == "shares Migrating"
    assert verdicts("pool")[0][1] == "shares MAX_POOL_SIZE"
    assert verdicts("db") == [("strong", "mentions database")]
    assert verdicts("ledger") == [("weak", "it came from a similar task or error")]


def test_each_of_a_lessons_errors_finds_it(shop):
    errors = ("error: lock file is held by another process", "fatal: watcher socket refused the handshake")
    store(shop, ("Stop the daemon first", "Text"), other_signatures=errors)
    for error in errors:
        assert verdicts(error) == [("strong", "it is about this same error")]
    assert recalled("the handshake with the watcher") == ["Stop the daemon first"]


def test_a_lesson_from_a_whole_session_is_not_about_each_error_in_it(shop):
    unrelated, related = "Error: Cannot find module 'js-yaml'", "fatal: the ledger database is locked"
    session = Session(shop).command("node build.js", unrelated, 1).command("make settle", related, 1)
    for number in range(12):
        session.reply(f"Step {number}")
    remember(session, "Stop the ledger daemon first", "It holds a lock.")
    assert [match for match, _ in verdicts(unrelated)] == []
    assert verdicts(related) == [("strong", "it is about this same error")]


def test_a_pattern_added_later_hides_text_wherever_a_lesson_is_shown(shop, home):
    (shop / "Falcon7").mkdir()
    (shop / "Falcon7/nightjar.sh").touch()
    session = Session(shop, "Fix Falcon7/nightjar").command("make", "Error: cannot start Falcon7/nightjar.sh here", 2)
    memory = remember(session, "Restart Falcon7/nightjar", "Run Falcon7/nightjar.sh twice.")
    run("memory", "edit", memory["id"], "--title", "Reload Falcon7/nightjar", "--reason", "Falcon7/nightjar moved")
    (shop / "Falcon7/nightjar.sh").unlink()
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['Falcon7/nightjar']\n")
    commands = [("show", memory["id"]), ("list",), ("recall", "paint"), ("recall", "nightj"), ("recall", "falcon7")]
    printed = [run("memory", *words, *flags).stdout for words in commands for flags in ((), ("--json",))]
    printed.append(str(serving.whole(Beacon(Environment.current(), print), memory["id"])))
    printed.append(run("memory", "edit", memory["id"], "--tag", "ops", "--json").stdout)
    for text in printed:
        assert "Reload [REDACTED]" in text
        assert "nightjar" not in text
        assert "falcon" not in text.lower()


@pytest.mark.parametrize(
    "expression",
    ["json_remove(record, '$.terms')", "json_set(record, '$.terms', json_array('other rules', 'bicycle'))"],
)
def test_a_record_without_current_terms_is_recalled_the_same(session, home, expression):
    remember(session)
    remember(session, "Pin Node 20", "Vite fails when tests run.", "--tag", "web", "--applicability", "when building")
    queries = ("vite tests", "ImportError: no module named generated", "bicycle")
    before = [ask("memory", "recall", each) for each in queries]
    change_records(home, expression)
    assert [ask("memory", "recall", each) for each in queries] == before


def test_an_edit_changes_the_words_that_find_a_lesson(session):
    memory = remember(session, "Pin Node 20", "Vite crashes.")
    run("memory", "edit", memory["id"], "--body", "Webpack crashes.")
    assert (recalled("vite"), recalled("webpack")) == ([], ["Pin Node 20"])


@pytest.mark.parametrize("expression", ["substr(record, 2)", "'[]'", "json_remove(record, '$.lesson.title')"])
def test_an_unreadable_record_is_reported_as_damage(session, home, expression):
    remember(session)
    change_records(home, expression)
    assert "memory.db is damaged" in run("memory", "recall", "pytest", code=1).stderr


def test_a_ranker_gets_whole_memories_and_may_pass_some_on(monkeypatch, session):
    remember(session)
    remember(session, "Pin Node 20", "Or pytest hangs.")
    source = """
        class Oldest(Ranker):
            name, priority = "oldest", 99

            def rank(self, query, memories):
                assert memories[-1] is list(memories)[1] and memories[0].evidence[0].excerpts
                return keyword_matches(query, memories[1:])

        @hookimpl
        def beacon_rankers():
            yield Oldest()
    """
    install_plugin(monkeypatch, "oldest", source)
    reply = json.loads(spawn("memory", "recall", "pytest", "--json").stdout)
    assert [each["title"] for each in reply["context"]] == ["Run make generate before pytest"]
    assert [each["title"] for each in reply["also"]] == ["Pin Node 20"]


def test_keyword_matches_knows_the_name_of_the_project_of_plain_memories(shop):
    memories = store(shop, ("Seed the shop", "Text"))
    assert [[each.strong for each in keyword_matches(word, memories)] for word in ("shop", "seed")] == [[False], [True]]


def test_a_recall_imports_neither_cattrs_nor_the_code_for_reviews_and_traces(session, monkeypatch):
    remember(session)
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", "recall_semantic")
    script = "import atexit, sys, beacon_core.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    printed = subprocess.check_output([sys.executable, "-c", script, "memory", "recall", "pytest"], text=True)
    assert "Run make generate" in printed
    assert {"cattrs", "sqlite_utils", "beacon_core.memory.review", "beacon_core.traces.index"}.isdisjoint(
        printed.split()
    )
    assert not [name for name in printed.split() if name.startswith(("beacon_harness", "beacon_evaluator"))]
    assert {f"beacon_core.model.{name}" for name in ("evaluation", "event", "pattern")}.isdisjoint(printed.split())


def test_mixed_scripts_are_split_where_they_meet():
    assert terms("在Docker-Compose里运行tests—café") == [
        *("在", "docker", "compos", "dockercompos", "里运", "运行", "test", "café")
    ]

    @given(st.text())
    def agrees_with_the_pattern(text):
        assert is_unspaced(text) == bool(UNSPACED.search(text))

    agrees_with_the_pattern()


def test_impact_counts_the_five_lessons_of_a_full_reply_and_not_its_titles(shop):
    store(shop, *[("Docker", "docker " * 300)] * 4, ("Docker", "Short"), *[("long " * 20, "Text")] * 50)
    printed = run("memory", "recall", "docker", "--json").stdout
    Session(shop).tool("mcp__beacon__get_memory_context", {}, printed)
    counted = {each["memory_id"] for each in ask("memory", "impact")["lessons"] if each["recalled"]}
    assert counted == {each["id"] for each in json.loads(printed)["context"]}


def test_an_error_about_another_module_makes_no_lesson_strong(shop):
    store(
        shop,
        ("Build first when Cannot find module './dist/cli.js'", "Error: Cannot find module. Run `pnpm build`."),
        ("Use uv for Python", "Plain python3 cannot find the module yaml."),
        *((f"Tip {number}", "Something else") for number in range(6)),
    )
    for error in ("Cannot find module 'js-yaml'", "Error: Cannot find module 'js-yaml'\nRequire stack:"):
        assert [match for match, _ in verdicts(error)] == ["weak", "weak"]
    assert [match for match, _ in verdicts("Cannot find module './dist/cli.js'")] == ["strong"]


def test_lessons_in_the_same_words_about_different_things_are_no_duplicates():
    def drafted(module, cure):
        title = f"Run `{cure}` when node fails with `Cannot find module '{module}'`"
        return Lesson(
            kind="gotcha", title=title, body=f"Error: Cannot find module '{module}'. Fix: run `{cure}` first."
        )

    one = drafted("js-yaml", "npm ci")
    assert lessons.likeness(one, drafted("zod", "npm run build")) < lessons.NEAR_DUPLICATE
    assert lessons.likeness(one, drafted("js-yaml", "npm ci --silent")) >= lessons.NEAR_DUPLICATE


def test_the_lessons_of_the_files_in_hand_come_first_and_leave_room_for_a_strong_match(shop, monkeypatch):
    (shop / "billing").mkdir()
    for number in range(6):
        scoped = Lesson(kind="gotcha", title=f"Cents {number}", body="Never floats", paths=("billing/**",))
        store(shop, ("", ""), lesson=scoped)
    store(shop, ("Vite needs Node 20", "It fails on newer ones"))
    assert recalled("vite", "--file", "web/a.ts") == ["Vite needs Node 20"]
    assert recalled("vite", "--file", "billing/a.py") == [
        "Cents 5",
        "Cents 4",
        "Cents 3",
        "Cents 2",
        "Vite needs Node 20",
    ]
    monkeypatch.chdir(shop / "billing")
    reply = ask("memory", "recall", "--file", "a.py", "--file", "../../elsewhere.py")
    assert {each["why"] for each in reply["context"]} == {"its paths cover billing/a.py"}
    assert reply["note"] == "ignored 1 file outside the repository"


def test_with_no_strong_match_the_reply_counts_this_projects_sessions_and_quotes_none(shop):
    for folder, module in ((shop, "js-yaml"), (shop, "js-yaml"), (shop, "zod"), (repository("blog"), "js-yaml")):
        Session(folder).command("node unreviewed.js", f"Error: Cannot find module '{module}'", 1)
    run("endpoint", "sync")
    error = "node:internal/modules/cjs/loader:1228\nError: Cannot find module 'js-yaml'\n    at load (/srv/a.js:1:2)"
    reply = ask("memory", "recall", error)
    assert reply["past_sessions"]["count"] == 2
    assert "unreviewed" not in json.dumps(reply)
    assert len(ask(*shlex.split(reply["past_sessions"]["command"])[1:])["traces"]) == 2
    assert "past_sessions" not in ask("memory", "recall", "Error: Cannot find module 'left-pad'")
    store(shop, ("Cannot find module 'js-yaml'", "Run npm ci."))
    assert "past_sessions" not in ask("memory", "recall", "Cannot find module 'js-yaml'")
