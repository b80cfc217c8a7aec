import pytest
from beacon_dashboard.wording import with_events
from dashboard_pages import follow, links, words
from evaluator_server import answers
from support import Session, ask, propose, repository


def score(session, evaluator, server=None, *values):
    if server:
        server.reply = lambda body: answers(*values)
    return ask("memory", "evaluations", "run", "--evaluator", evaluator, "--trace", session.id)["evaluations"][0]


def worked(shop, title):
    return Session(shop, title).command("pytest", "4 passed").reply("Done")


@pytest.mark.parametrize("evaluator", ["jev", "subq"])
def test_a_trace_says_why_it_was_or_was_not_promoted(serve, remote, evaluator):
    shop = repository()
    failed, passed, unscored = (worked(shop, title) for title in ("Gave up", "Went well", "Left alone"))
    score(failed, evaluator, remote, 0.4, 0.9, 0.8)
    score(passed, evaluator, remote, 0.9, 0.8, 0.7)
    client = serve()
    text = words(client.get(f"/traces/{failed.id}"))
    assert (
        "Not promoted task_success 0.40 is below 0.50 Task success below gate 0.50 0.40 "
        f"Reusable correction 0.90 Evidence supported 0.80 Mean meets gate 0.60 0.70 Scored by {evaluator}:"
    ) in text
    reply = client.get(f"/traces/{passed.id}")
    assert "Passed the gates" in words(reply) and "(jev-1.14.0)" in words(reply)
    [candidate] = ask("memory", "candidates", "list", "--project", shop)
    assert f"/memory/{candidate['id']}" in links(reply)
    assert "Not scored" in words(client.get(f"/traces/{unscored.id}"))
    ask("memory", "forget", candidate["id"], "--yes")
    assert "It has no candidate now" in words(client.get(f"/traces/{passed.id}"))


def test_all_are_listed_newest_first_and_paged(serve, remote):
    shop = repository()
    sessions = [worked(shop, f"Task {number}") for number in range(6)]
    for number, session in enumerate(sessions):
        score(session, ("jev", "subq")[number % 2], remote, 0.9 if number > 1 else 0.1, 0.9, 0.9)
    client = serve()
    newest_first = [f"/traces/{each.id}" for each in reversed(sessions)]
    assert len(links(follow(client, client.get("/memory.html"), "See all 6 evaluations"), "/traces/")) == 6
    first = client.get("/evaluations?limit=4")
    assert links(first, "/traces/") + links(follow(client, first, "Next"), "/traces/") == newest_first
    assert links(client.get("/evaluations?outcome=not_promoted"), "/traces/") == newest_first[-2:]
    assert "3 evaluations" in words(client.get("/evaluations?q=subq"))
    assert "2 evaluations" in words(client.get("/evaluations?q=0.10+is+below"))
    assert "Saw 3 of 3 events" in words(first)


def test_a_lesson_of_several_sessions_says_whose_scores_it_shows(serve, remote):
    shop = repository()
    one, other, third = (worked(shop, title) for title in ("First try", "Second try", "Third try"))
    score(one, "jev", remote, 0.1, 0.2, 0.3)
    score(other, "subq", remote, 0.4, 0.4, 0.4)
    lesson = propose(one, "Try twice", "It is flaky.", "--trace", other.id, "--trace", third.id)
    text = words(serve().get(f"/memory/{lesson['id']}"))
    assert "2 of its 3 sessions were scored" in text
    assert "First try Not promoted task_success 0.10" in text and "Second try Not promoted task_success 0.40" in text


def test_reasons_are_shown_and_lead_to_the_events_that_they_name(serve, learned):
    reasons = [each["reason"] for each in score(learned.session, "local")["questions"]]
    reply = serve().get("/evaluations")
    assert all(each.replace(" ", "") in words(reply).replace(" ", "") for each in reasons)
    assert f"/traces/{learned.session.id}?event=4#event-4" in links(reply)
    assert with_events("<i> #4 in PR #99", {4: "/a?b&c"}.get) == '&lt;i&gt; <a href="/a?b&amp;c">#4</a> in PR #99'
