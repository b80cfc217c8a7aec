import re

import pytest
from dashboard_pages import events, follow, links, words
from support import Session, repository


@pytest.fixture
def long():
    """`needle` is in every third event from 3 to 900. Event 901 fails."""
    session = Session(repository())
    for number in range(2, 901):
        session.reply(f"Step {number}" + " with a Needle" * (number % 3 == 0))
    return session.command("go test ./...", "panic: quokka <b>is nil</b>", 1)


def test_a_result_opens_at_its_match(serve, long):
    client = serve()
    for query in ("quokka", "uokk", "go-test", "<b>is"):
        reply = client.get("/traces", params={"q": query})
        assert {each.partition("&event=")[2] for each in links(reply, "/traces/")} == {"901#event-901"}, query
    assert "<mark>&lt;b&gt;is</mark> nil" in reply.text
    assert "The match is in its title, id, folder or branch" in words(client.get("/traces?q=shop"))


def test_words_in_different_events_each_get_a_snippet_and_are_found_in_the_trace(serve, long):
    client = serve()
    reply = client.get("/traces?q=needle+quokka")
    assert re.findall(r"<mark>(\w+)</mark>", reply.text) == ["quokka", "Needle", "Needle"]
    assert "Match 301 of 301 (any word)" in words(follow(client, reply, "Event 901"))


def test_a_trace_is_searched_and_filtered_across_its_pages(serve, long):
    client, path = serve(), f"/traces/{long.id}"
    first = client.get(f"{path}?find=NEEDLE")
    assert events(first) + events(follow(client, first, "Next")) == list(range(3, 901, 3))
    for query, expected in [
        ("find=needle+897", [897]),
        ("type=user_message", [1]),
        ("mark=failure", [901]),
        ("mark=failure&find=needle", []),
    ]:
        assert events(client.get(f"{path}?{query}")) == expected, query
    for query in ("type=x", "mark=x", "find=a&view=x"):
        assert "must be" in words(client.get(f"{path}?{query}"), 400)


def test_a_search_can_be_cleared_inside_a_trace(serve, long):
    client = serve()
    reply = follow(client, client.get("/traces?q=quokka"), "Event 901")
    assert "<mark>" in reply.text and 'type="hidden" name="q"' not in reply.text.partition("</form>")[0]
    cleared = follow(client, reply, "Clear")
    assert "<mark>" not in cleared.text and 901 in events(cleared)


def test_the_nearest_sessions_are_listed_when_none_has_every_word(serve, long):
    text = words(serve().get("/traces?q=quokka+zebra"))
    assert "No session holds all of those words" in text and "Event 901" in text


def test_matches_are_stepped_through_in_their_place(serve, long):
    client = serve()
    reply = client.get(f"/traces/{long.id}?find=needle&event=198")
    assert events(reply) == list(range(1, 201)) and "Match 66 of 300" in words(reply)
    following = follow(client, reply, "Next match")
    assert events(following)[0] == 201 and "Match 67 of 300" in words(following)
    assert follow(client, following, "Previous match").url.params["event"] == "198"
    assert events(follow(client, reply, "Last")) == list(range(801, 902))
    assert events(follow(client, reply, "Only matches"))[:2] == [3, 6]


def test_a_timeline_marks_each_new_date_and_explains_a_failure_that_exited_0(serve):
    session = Session(repository(), day="2026-03-01").command("pytest | tail -3", "ImportError: no module named shop")
    session._day = "2026-03-04"
    session.command("pytest", "ImportError: no module named shop", 1).reply("Done")
    reply = serve().get(f"/traces/{session.id}")
    days = re.findall(r'<li class="day">(.*?)</li>\s*<li id="event-(\d)"', reply.text)
    assert days == [("Sunday, 2026-03-01", "1"), ("Wednesday, 2026-03-04", "3")]
    assert words(reply).count("hid the exit code, but its output shows an error: ImportError: no module named") == 1
