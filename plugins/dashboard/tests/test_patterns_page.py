import re
import shutil

from beacon_dashboard.chart import spread
from dashboard_pages import commands, follow, links, words
from support import Session, ask, remember, repository, run


def badges(client):
    return re.findall(r'<span class="badge (\w+)"', client.get("/patterns?kind=error").text)


def copy(reply, word):
    return next(each for each in commands(reply) if word in each)[1:]


def test_a_pattern_goes_through_its_states_by_the_commands_that_its_page_shows(serve, recurring):
    client = serve()
    path = links(client.get("/patterns"), "/patterns/")[0]
    assert badges(client) == ["suggested"]
    run(*copy(client.get(path), "--suggestion"))
    assert badges(client) == ["in_review"]
    run(*copy(client.get(path), "approve"))
    assert badges(client) == ["approved"]
    run(*copy(client.get(path), "pin"), "--yes")
    assert badges(client) == ["approved", "pinned"]
    recurring.hit("2999-01-01")
    ask("endpoint", "sync")
    assert badges(client) == ["approved", "pinned", "recurring"]
    assert "Still recurring: 1 session since approval" in words(client.get("/patterns?state=recurring"))
    assert "No pattern matches" in words(client.get("/patterns?state=suggested"))
    lesson = client.get(links(client.get(path), "/memory/")[0])
    assert path in links(lesson)


def test_a_forgotten_draft_is_no_longer_called_suggested(serve, recurring):
    [suggestion] = ask("memory", "suggest", "--project", recurring.shop)["suggestions"]
    ask("memory", "forget", ask("memory", "candidates", "create", "--suggestion", suggestion["id"])["id"], "--yes")
    assert badges(serve()) == ["handled"]


def test_a_pattern_without_a_draft_has_no_suggestion_and_its_command_works(serve, recurring):
    for day in ("2026-04-01", "2026-04-08"):
        Session(recurring.shop, f"Deploy on {day}", day=day).command("make deploy", "kubectl: command not found", 127)
    client = serve()
    listed = ask("memory", "patterns", "--project", recurring.shop)["patterns"]
    assert links(client.get("/patterns"), "/patterns/") == [f"/patterns/{each['id']}" for each in listed]
    [path] = links(client.get("/patterns?state=no_lesson&q=KUBECTL"), "/patterns/")
    assert client.get(path.replace("/patterns/pattern_", "/suggestions/")).status_code == 404
    run(*copy(client.get(path), "distill"), "--dry-run")


def test_a_pattern_s_page_has_its_lesson_s_present_wording_and_no_pin_for_a_folder_that_is_gone(serve, recurring):
    [suggestion] = ask("memory", "suggest", "--project", recurring.shop)["suggestions"]
    memory = ask("memory", "candidates", "approve", suggestion["id"], "--tag", "tests")["memory"]
    client = serve()
    path = links(client.get("/patterns"), "/patterns/")[0]
    run(*copy(client.get(path), "edit"), input="Point it at a scratch file.")
    assert "Point it at a scratch file." in words(client.get(path)) and "Draft" not in words(client.get(path))
    assert copy(client.get(path), "pin")
    shutil.rmtree(recurring.shop)
    assert [each for each in commands(client.get(path)) if "pin" in each] == []
    better = remember(recurring.sessions[0], "Use the fixture", "It makes its own database.")
    ask("memory", "candidates", "supersede", memory["candidate_id"], "--replacement", better["id"])
    assert "It makes its own database." in words(client.get(path))


def test_what_one_session_met_is_listed_only_as_a_suggestion(serve):
    Session(repository()).command("pytest", "error: SHOP_DB is not set", 1).command("SHOP_DB=test.db pytest", "ok")
    client = serve()
    assert "Nothing recurs yet" in words(client.get("/patterns"))
    assert len(links(client.get("/patterns?state=suggested"), "/patterns/")) == 1


def test_every_occurrence_is_on_some_page_and_its_trace_leads_back(serve, recurring):
    client = serve()
    first = follow(client, client.get("/patterns"), "SHOP_DB is not set")
    assert "error: SHOP_DB is not set" in words(first) and "SHOP_DB=test.db pytest" in words(first)
    reply = client.get(first.url.path, params={"limit": 2})
    found = {*links(reply, "/traces/"), *links(follow(client, reply, "Next"), "/traces/")}
    assert len(set(links(reply, "/traces/"))) == 4
    assert found == {f"/traces/{each.id}?event={n}#event-{n}" for each in recurring.sessions for n in (2, 3)}
    assert first.url.path in links(client.get(found.pop()))


def test_the_bars_hold_every_session_on_its_side_of_the_approval():
    days = [f"2026-03-{day:02}T00:00:00.000Z" for day in (1, 1, 13, 25)]
    pattern = {"starts": ["", *days], "period": [days[0], days[-1]], "impact": {"approved_at": "2026-03-19T00:00:00Z"}}
    drawn = spread(pattern)
    counts = {place: (each.before, each.after) for place, each in enumerate(drawn.spans) if each.before + each.after}
    assert (counts, drawn.approval) == ({0: (2, 0), 12: (1, 0), 23: (0, 1)}, 0.75)
    assert spread({"starts": days[:2], "period": days[:2]}).spans[-1].before == 2
    assert spread({"starts": [""], "period": ["", ""]}) is None
