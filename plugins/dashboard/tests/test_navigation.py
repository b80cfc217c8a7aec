import json
import re
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from dashboard_pages import commands, follow, links, words
from support import Session, ask, propose, remember, repository, run


def crawl(client, start):
    """Every page that can be reached without the switcher, by its address."""
    pages, waiting = {}, [start]
    while waiting:
        address = waiting.pop().partition("#")[0]
        if address not in pages:
            reply = pages[address] = client.get(address)
            assert reply.status_code == 200, address
            switcher = re.search(r'<details class="switcher">.*?</details>', reply.text, re.DOTALL)
            choices = set(links(type(reply)(200, text=switcher[0]))) if switcher else set()
            waiting += [each for each in links(reply) if each not in choices and "event=" not in each]
    return pages


def test_the_project_survives_every_link_and_the_query_stays_in_its_section(serve, learned):
    ask("memory", "evaluations", "run", "--evaluator", "local", "--project", learned.shop)
    Session(repository("blog"))
    project_id = learned.memory["project"]["id"]
    pages = crawl(serve(), f"/?project_id={project_id}&q=generate")
    sections = {urlsplit(each).path.split("/")[1] for each in pages}
    assert sections >= {"", "memory", "patterns", "traces", "evaluations"}
    assert [each for each in pages if "q=" in each and not each.startswith("/?")] == []
    assert {parse_qs(urlsplit(each).query)["project_id"][0] for each in pages} == {project_id}


@pytest.mark.parametrize("is_gone", [False, True])
def test_every_offered_command_works_as_copied(serve, recurring, is_gone):
    remember(recurring.sessions[0], "Set the database", "It has no default.", "--events", "2-3")
    ask("memory", "evaluations", "run", "--evaluator", "local", "--trace", recurring.sessions[1].id)
    if is_gone:
        shutil.rmtree(recurring.shop)
    offered = {tuple(each[1:]) for reply in crawl(serve(), "/").values() for each in commands(reply)}
    assert {"digest", "edit", "skills"} <= {each[1] for each in offered if each[1:]}
    for arguments in sorted(offered, key=lambda each: ("forget" in each, each[0] == "endpoint", each)):
        if "review" in arguments:  # It needs a terminal.
            continue
        asks = {"forget", "pin", "setup"} & set(arguments)
        run(*arguments, *["--yes"] * bool(asks), *["--dry-run"] * ("distill" in arguments), input="New wording.")


def test_all_projects_stays_chosen_inside_a_project_and_an_unknown_one_is_let_go(serve, learned, monkeypatch):
    remember(Session(repository("blog")), "Build the theme", "It is not checked in.")
    monkeypatch.chdir(learned.shop)
    client = serve()
    lesson = follow(client, client.get("/memory.html?project_id="), "Build the theme")
    assert "Build the theme" in words(follow(client, lesson, "Memory"))
    assert follow(client, client.get("/?project_id=zz"), "Back to Status").status_code == 200


def test_the_switcher_tells_namesakes_apart_and_gives_counts(serve):
    work, toy = (repository(f"{each}/shop", f"https://example.com/{each}/shop") for each in ("work", "toy"))
    remember(Session(work))
    propose(Session(work), "Pin the linter")
    Session(toy)
    Session(repository("blog"))
    client = serve()
    reply = client.get("/traces")
    for entry in ("work/shop 2 sessions · 1 lesson · 1 to review", "toy/shop 1 session · 0", "blog 1 session"):
        assert f" {entry}" in words(reply)
    assert "Project toy/shop" in words(follow(client, reply, "toy/shop"))


def test_a_trace_links_to_the_lessons_that_cite_it(serve, learned):
    candidate = propose(learned.session, "Pin the linter")
    propose(Session(learned.shop), "Of another session")
    reply = serve().get(f"/traces/{learned.session.id}")
    assert links(reply, "/memory/") == [learned.path, f"/memory/{candidate['id']}"]


def test_what_is_gone_is_said_to_be_gone_and_no_link_is_dead(serve, learned, home):
    replacement = remember(learned.session, "Generate with the new tool", "The Makefile has gone.")
    ask("memory", "candidates", "supersede", learned.memory["candidate_id"], "--replacement", replacement["id"])
    ask("memory", "forget", replacement["id"], "--yes")
    parent = Session(learned.shop, "The parent")
    child = parent.path.with_suffix("") / "subagents/agent-a1.jsonl"
    child.parent.mkdir(parents=True)
    task = {"type": "user", "sessionId": parent.name, "agentId": "a1", "isSidechain": True, "cwd": str(learned.shop)}
    child.write_text(json.dumps(task | {"message": {"role": "user", "content": "The child"}}) + "\n")
    parent.path.unlink()
    ask("memory", "evaluations", "run", "--evaluator", "local", "--trace", learned.session.id)
    learned.session.path.unlink()
    (home / ".beacon/endpoint/trace-index.db").unlink()
    client = serve()
    text = " ".join(map(words, crawl(client, "/").values()))
    assert f"Parent {parent.id} Not in the index" in text
    assert "superseded by a lesson that has since been forgotten" in text
    assert "Get the tests to pass No longer indexed" in words(client.get("/evaluations"))


def test_an_ambiguous_prefix_offers_what_it_could_mean(serve, recurring):
    twins = [Session(recurring.shop, name=f"twin-{each}") for each in "ab"]
    lessons = [propose(twins[0], title) for title in ("One", "Another")]
    for day in ("2026-04-01", "2026-04-08"):
        Session(recurring.shop, f"Deploy on {day}", day=day).command("make deploy", "kubectl: command not found", 127)
    patterns = ask("memory", "patterns", "--project", recurring.shop)["patterns"]
    client = serve()
    for path, ids in [
        ("/traces/twin", [each.id for each in twins]),
        ("/memory/candidate_", [each["id"] for each in lessons]),
        ("/patterns/pattern_", [each["id"] for each in patterns]),
    ]:
        reply, section = client.get(path), path[: path.rindex("/") + 1]
        assert "Which one?" in words(reply, 300)
        assert links(reply, section) == sorted(section + each for each in ids)


def test_more_stale_lessons_than_the_notice_holds_have_a_list(serve):
    session = Session(shop := repository())
    (shop / "seed.sh").touch()
    for number in range(5):
        remember(session, f"Seed {number}", "Run `./seed.sh` first.")
    remember(session, "Fresh", "It cites nothing.")
    client = serve()
    assert "stale lesson" not in words(client.get("/memory.html"))
    (shop / "seed.sh").unlink()
    assert len(links(follow(client, client.get("/memory.html"), "See all 5"), "/memory/")) == 5


def test_a_write_that_is_still_in_the_log_is_shown(serve, learned, home):
    with closing(sqlite3.connect(home / ".beacon/endpoint/memory.db")) as original:
        original.execute("PRAGMA journal_mode = WAL")
        original.execute("SELECT count(*) FROM beacon_memories").fetchall()
        client = serve()
        assert "Run make generate first" in words(client.get("/memory.html"))
        ask("memory", "edit", learned.memory["id"], "--title", "Run make generate early")
        assert "Run make generate early" in words(client.get("/memory.html"))


def test_a_pattern_added_while_it_runs_hides_its_text_on_every_page(serve, home):
    shop, secret = repository(), "zorblat-17"
    (shop / f"{secret}.sh").touch()
    for day in ("2026-03-01", "2026-03-08"):
        session = Session(shop, f"Reach {secret} on {day}", day=day, branch=secret)
        session.command("pytest", f"error: SHOP_DB on {secret} is not set", 1).command(f"SHOP_DB={secret} pytest", "ok")
    [suggestion] = ask("memory", "suggest", "--project", shop)["suggestions"]
    ask(
        "memory", "candidates", "approve", ask("memory", "candidates", "create", "--suggestion", suggestion["id"])["id"]
    )
    memory = remember(session, f"Ask {secret}", f"Run `./{secret}.sh`.", "--tag", secret, "--events", "1-3")
    ask("memory", "edit", memory["id"], "--title", "Ask it", "--reason", f"Not {secret}")
    propose(session, f"Waiting on {secret}", "Soon.", "--applicability", secret)
    ask("memory", "candidates", "reject", propose(session, f"No {secret}")["id"], "--reason", secret)
    ask("memory", "evaluations", "run", "--evaluator", "local", "--project", shop)
    (shop / f"{secret}.sh").unlink()
    client = serve()
    before = crawl(client, "/")
    assert all(
        secret in before[each].text for each in ("/memory.html", "/patterns", "/evaluations", f"/memory/{memory['id']}")
    )
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat-\\d+']")
    after = crawl(client, "/")
    assert [address for address, reply in after.items() if "zorblat" in reply.text] == []
    assert "Waiting on [REDACTED]" in words(after["/"])
    (home / ".beacon/config.toml").write_text("[redaction")
    assert "zorblat" not in words(client.get(f"/memory/{memory['id']}"), 500)
