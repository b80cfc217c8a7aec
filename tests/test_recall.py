import json

from hypothesis import given
from hypothesis import strategies as st
from support import Session, ask, remember, repository, run, spawn, without_root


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
