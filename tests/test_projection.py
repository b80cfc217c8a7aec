import msgspec
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from beacon_core import Event, Trace, TraceInfo
from beacon_core.evaluation import projection
from beacon_core.text.anonymising import anonymous


def projected(events):
    events = [evolve(event, number=number) for number, event in enumerate(events, 1)]
    trace = Trace(id="t", info=TraceInfo(session_id="s"), event_count=len(events))
    return projection.state(projection.project(trace, lambda: events, str))


def test_the_story_survives_in_the_middle_of_hundreds_of_reads():
    reads = [Event(type="tool_call", tool="Read"), Event(type="command", command="cat a | head", status="ok")] * 100
    story = [
        Event(type="user_message", text="the task"),
        Event(type="command", command="make", status="failed", exit_code=2, output="x" * 30_000 + "the error"),
        Event(type="user_message", text="the correction"),
        Event(type="file", path="the/edit", diff="+x"),
        Event(type="command", command="make CC=gcc", status="ok", exit_code=0),
        Event(type="agent_message", text="the ending"),
    ]
    entries = projected([event for each in story for event in (each, *reads)])["events"]
    text = msgspec.json.encode(entries).decode()
    for part in ("the task", '"exit_code":2', "the error", "the correction", "the/edit", "CC=gcc", "the ending"):
        assert part in text
    assert sum(each.get("count", 1) for each in entries) == 6 * 201


def test_the_last_run_of_a_check_that_failed_is_kept_however_much_else_fails():
    def others(start):
        return [Event(type="command", command=f"job{n}", status="failed") for n in range(start, start + 100)]

    first = Event(type="command", command="pytest | tail -5", status="failed", output="2 failed")
    between = Event(type="command", command="make", status="ok")
    last = Event(type="command", command="cd api && pytest | tail -20", status="ok", output="9 passed")
    entries = projected([first, *others(0), between, last, *others(100)])["events"]
    assert {"2 failed", "9 passed"} <= {each.get("output") for each in entries}


@pytest.mark.parametrize("status", ["failed", "ok"])
def test_the_last_run_of_a_check_that_never_passed_is_kept_even_if_a_pipe_hid_its_failure(status):
    others = [Event(type="command", command=f"job{n}", status="failed") for n in range(300)]
    check = Event(type="command", command="go test ./... | tail", status=status, output="FAIL shop")
    entries = projected([*others[:150], check, *others[150:]])["events"]
    assert "FAIL shop" in {each.get("output") for each in entries}


@given(
    st.sampled_from(["a", "数", "😀", '"', "\n", "\\"]),
    st.integers(1, 8000),
    st.lists(st.sampled_from(["user_message", "command", "file", "mcp", "agent_reasoning"]), min_size=1, max_size=9),
    st.integers(1, 40),
)
def test_any_trace_fits(character, size, types, repeats):
    text = character * size
    fields = dict.fromkeys(("text", "command", "output", "path", "diff", "tool"), text)
    state = projected([Event(type=each, status="failed", exit_code=1, **fields) for each in types] * repeats)
    assert 0 < len(state["events"]) <= 80
    assert len(msgspec.json.encode(state)) <= projection.MAX_BYTES


@pytest.mark.parametrize(
    "path",
    [
        "/home/alice/shop",
        "file:///Users/alice.b/shop",
        r"C:\Users\Alice Smith\shop",
        r'"C:\\Users\\alice\\shop"',
        "/mnt/c/Users/alice/shop",
        "-I/home/alice/shop",
        r"line\n/home/alice/shop",
        "a/Users/alice/shop",
        "~/.claude/projects/-home-alice-shop",
        "/srv/people/alice/shop",
    ],
)
def test_account_names_are_left_out(path):
    hidden = anonymous(path, home="/srv/people/alice")
    assert "alice" not in hidden.lower()
    assert "shop" in hidden


@pytest.mark.parametrize(
    "template",
    [
        "drwxr-xr-x  2 ¤ ¤ 4096 Mar  1 10:00 build",
        "-rw-r--r--@ 1 ¤  staff  12 Mar  1 10:00 a.txt",
        "/tmp/pytest-of-¤/pytest-3/test_a0",
        "uid=1000(¤) gid=1000(¤) groups=1000(¤),27(sudo)",
        "sudo chown -R ¤:¤ .",
        "¤@laptop:~$ make",
        "USER=¤",
        'FATAL: role "¤" does not exist',
        "¤  4242  0.3  1.2 node server.js",
        "/nfs/home/¤ ~¤/x",
        "¤",
    ],
)
@pytest.mark.parametrize("account", ["alice", "j.doe", "ana", "mark"])
def test_an_accounts_name_goes_where_programs_print_it(template, account):
    text, expected = template.replace("¤", account), template.replace("¤", "user")
    assert anonymous(text, home=f"/srv/people/{account}") == expected
    assert anonymous(text, f"/Users/{account}/shop", "/root") == expected


def test_the_login_name_goes_when_the_home_folder_has_another(monkeypatch):
    monkeypatch.setenv("LOGNAME", "alice")
    assert anonymous("branch alice/fix on alice_test", home="/workspace") == "branch user/fix on user_test"


@pytest.mark.parametrize(
    ("account", "text"),
    [
        ("dev", "npm run dev 2>/dev/null; npm i pkg-dev@latest"),
        ("mark", "pytest.mark.slow will mark it"),
        ("root", "drwxr-xr-x 2 root root 4096 Mar 1 10:00 build is owned by root"),
        ("ubuntu", "FROM ubuntu:24.04, then ssh ubuntu@host"),
        ("alice", "go get github.com/alice/shop without malice"),
        ("shop", "restart shop"),
        ("alice", "-rw-r--r-- 1 www-data bob 12 Mar 1 10:00 a"),
    ],
)
def test_a_word_a_role_or_an_address_that_matches_the_account_stays(account, text):
    assert anonymous(text, f"/home/{account}/shop", f"/home/{account}") == text


def test_a_folder_named_home_in_a_repository_is_not_a_home():
    assert anonymous("src/pages/home/index.tsx") == "src/pages/home/index.tsx"
