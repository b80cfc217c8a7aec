import re
import shlex
import sqlite3
from contextlib import closing

from beacon_dashboard.changes import pieces
from beacon_dashboard.chart import chart
from beacon_dashboard.links import Links
from beacon_dashboard.wording import probability
from dashboard_pages import commands, follow, links, words
from support import ROOT, Session, ask, propose, remember, repository, run

from beacon_core.browse import Browser


def test_an_empty_home_says_what_to_run(serve):
    client = serve("--log-path 'my logs/runtime.jsonl'")
    flags = ["--log-path", "my logs/runtime.jsonl"]
    expected = [["beacon", *command, *flags] for command in (["demo"], ["doctor"], ["endpoint", "sync"])]
    for path in ("/", "/patterns", "/traces", "/evaluations"):
        assert commands(client.get(path)) == expected
    for command in expected:
        run(*command[1:], "--help")


def test_lessons_are_counted_filtered_and_paged(serve, learned):
    propose(learned.session, "Pin the linter", "Its rules change.", "--kind", "convention")
    remember(Session(repository("blog")), "Build the theme", "It is not checked in.")
    client = serve()
    assert "2 Approved memories 1 Candidates to review" in words(client.get("/"))
    titles = generate, linter, theme = "Run make generate first", "Pin the linter", "Build the theme"
    for parameters, expected in [
        ({"state": "candidate"}, [linter]),
        ({"kind": "convention"}, [linter]),
        ({"q": "RULES linter"}, [linter]),
        ({"q": "nowhere"}, []),
        ({"project": "blog"}, [theme]),
        ({"project": str(learned.shop / "src")}, [generate, linter]),
        ({"project_id": learned.memory["project"]["id"], "state": "approved"}, [generate]),
        ({"limit": 1, "page": 2}, [generate]),
        ({"limit": 1, "page": 99}, [linter]),
    ]:
        text = words(client.get("/memory.html", params=parameters))
        assert [title for title in titles if title in text] == expected, parameters


def test_the_working_directory_picks_the_project(serve, learned, monkeypatch):
    remember(Session(repository("blog")), "Build the theme", "It is not checked in.")
    monkeypatch.chdir(learned.shop)
    client = serve()
    assert "Build the theme" not in words(client.get("/memory.html"))
    assert "Build the theme" in words(client.get("/memory.html?project_id="))
    assert "What needs attention in shop" in words(client.get("/"))
    assert "attention in blog" in words(follow(client, client.get("/?project_id="), "blog"))


def test_a_suggestion_links_its_events_and_its_command_works(serve):
    session = Session(repository()).command("pytest", "error: SHOP_DB is not set", 1)
    session.command("SHOP_DB=test.db pytest", "4 passed")
    client = serve()
    reply = follow(client, client.get("/memory.html"), "SHOP_DB")
    assert reply.url.path.startswith("/suggestions/suggestion_")
    assert Links().event(session.id, 3) in reply.text
    run(*next(each for each in commands(reply) if "--suggestion" in each)[1:])
    assert "1 Candidates to review 0 Suggestions waiting" in words(client.get("/"))


def test_the_first_page_is_beacon_status(serve, recurring):
    todo = ask("status", "--project", recurring.shop)["todo"]
    client = serve()
    reply = client.get("/")
    assert {"drafts", "undistilled"} <= {each["topic"] for each in todo}
    assert commands(reply) == [shlex.split(each["command"]) for each in todo]
    assert all(each["sentence"] in words(reply) for each in todo)
    assert "Search lessons" in client.get("/?state=approved").text


def test_a_stale_lesson_says_why(serve):
    (script := repository() / "scripts/seed.sh").parent.mkdir()
    script.touch()
    memory = remember(Session(script.parent.parent), "Seed first", "Run `scripts/seed.sh` before the tests.")
    script.unlink()
    client = serve()
    for path in ("/memory.html", f"/memory/{memory['id']}"):
        assert "scripts/seed.sh no longer exists" in words(client.get(path))


def test_a_memory_shows_its_changes_scores_and_impact_and_only_the_index_is_written(serve, learned, home):
    ask("memory", "edit", learned.memory["id"], "--title", "Run make generate early", "--reason", "Clearer")
    [scored] = ask("memory", "evaluations", "run", "--evaluator", "local", "--all-projects")["evaluations"]
    Session(learned.shop, day="2999-01-01").command("pytest", "4 passed")
    client = serve()
    files = {path: path.read_bytes() for path in (home / ".beacon").rglob("*.*") if path.stem != "trace-index"}
    reply = client.get(learned.path)
    assert "<del>first</del><ins>early</ins>" in reply.text
    text = words(reply)
    assert "Approved with changes" in text and "Clearer" in text
    assert "1 of 1 before approval, 0 of 1 after" in text
    assert f"Task success meets gate 0.50 {scored['questions'][0]['probability']:.2f}" in text
    assert f"gate 0.60 {scored['score']:.2f}" in text
    assert client.get("/").status_code == 200
    for path in ("/memory.html", "/traces?q=pytest", Links().trace(learned.session.id)):
        assert "Get the tests to pass" in words(client.get(path))
    assert files == {path: path.read_bytes() for path in (home / ".beacon").rglob("*.*") if path.stem != "trace-index"}


def test_excerpts_outlive_their_trace(serve, learned):
    ask("endpoint", "traces", "forget", learned.session.id, "--yes")
    reply = serve().get(learned.path)
    assert "No longer indexed" in words(reply) and "shop.generated" in words(reply)
    assert 'href="/traces/' not in reply.text


def test_every_record_of_the_original_has_a_page(serve, home):
    (path := home / ".beacon/endpoint/memory.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((ROOT / "tests/fixtures/original_memory.sql").read_text())
        [(total,)] = connection.execute("SELECT count(*) FROM candidates")
    client = serve()
    pages = [words(client.get(each)) for each in set(links(client.get("/memory.html"), "/memory/"))]
    assert len(pages) == total
    assert any("kept no excerpts" in each for each in pages) and any("superseded by" in each for each in pages)


def test_traces_are_searched_and_marked(serve, learned):
    other = Session(learned.shop, "Tidy the slugs").edit(learned.shop / "dist/slug.js")
    other.prompt("No, don't edit dist/ by hand. Always change src/ instead.").edit(learned.shop / "src/slug.js")
    client = serve()
    text = words(client.get("/traces?q=generate"))
    assert "Get the tests to pass" in text and "Tidy the slugs" not in text
    assert "No trace matches" in words(client.get("/traces?harness=codex_cli"))
    assert "Tidy the slugs" in words(client.get("/traces?page=9"))
    for session, marks in ((learned.session, ["", "failure", "change", "fix"]), (other, ["", "", "correction", ""])):
        assert re.findall(r'<li id="event-\d+" class="(\w*)"', client.get(Links().trace(session.id)).text) == marks


def test_a_long_trace_is_paged(serve):
    session = Session(repository())
    for number in range(2, 10_001):
        session.reply(f"Step {number}")
    client = serve()
    for query, first in (("", 1), ("?event=200", 1), ("?event=201", 201), ("?event=10000", 9801), ("?page=999", 9801)):
        found = re.findall(r'<li id="event-(\d+)"', client.get(Links().trace(session.id) + query).text)
        assert list(map(int, found)) == list(range(first, first + 200))
    assert "no event 10001" in words(client.get(Links().event(session.id, 10_001)), 404)


def test_odd_ids_make_working_links_and_safe_commands(serve):
    session = Session(repository(), name="it's $(odd); #1?")
    client = serve()
    [path] = re.findall(r'href="(/traces/[^"]+)"', client.get("/traces").text)
    assert ["beacon", "endpoint", "traces", "forget", session.id] in commands(client.get(path))


def test_errors_are_pages(serve, learned, home, monkeypatch):
    client = serve()
    for path in ("/nothing", "/memory/zz", "/traces/zz", "/?project_id=zz", "/?project=/no/such", "/?project=%00"):
        assert "Not found" in words(client.get(path), 404)
    for path in ("/?page=0", "/?limit=x", "/?state=x", "/?kind=x", "/traces?page=" + "9" * 30):
        assert "must be" in words(client.get(path), 400)
    assert "Traces" in words(client.get("/traces", params={"q": '" AND ( * \0'}))
    monkeypatch.setattr(Browser, "trace", lambda *_, **options: 1 / 0)
    assert "ZeroDivisionError" not in words(client.get(Links().trace(learned.session.id)), 500)
    assert "ZeroDivisionError" in client.warnings[-1]
    (home / ".beacon/endpoint/memory.db").write_bytes(b"not a database" * 100)
    assert "is damaged" in words(client.get("/"), 500)


def test_the_chart_keeps_every_session_on_its_side():
    sessions = [{"started_at": f"{2000 + each}-01-01T00:00:00.000Z", "hit": each % 3 == 0} for each in range(100)]
    drawn = chart(sessions[::-1], "2089-06-01T00:00:00Z")
    assert [sum(bar.sessions for bar in side) for side in (drawn.before, drawn.after)] == [90, 10]
    assert [sum(bar.hit for bar in side) for side in (drawn.before, drawn.after)] == [30, 4]
    assert (len(drawn.before), drawn.per_bar) == (18, 5)


def test_a_rewrite_is_shown_whole():
    assert pieces("one two three", "four two five six") == [
        ("removed", "one two three"),
        ("added", "four two five six"),
    ]


def test_rounding_never_lifts_a_score_to_its_gate():
    assert [probability(each, 0.6) for each in (0.598, 0.6, 0.123)] == ["0.598", "0.60", "0.12"]
