from pathlib import Path

import pytest

from beacon_core import (
    Environment,
    Event,
    Result,
    editor_folder,
    parse_if_json,
    place_events,
    read_sidecar,
    uri_path,
)


@pytest.mark.parametrize(
    ("platform", "variables", "folder"),
    [
        ("linux", {}, ".config"),
        ("linux", {"XDG_CONFIG_HOME": "~/settings"}, "settings"),
        ("darwin", {"XDG_CONFIG_HOME": "~/settings"}, "Library/Application Support"),
        ("win32", {}, "AppData/Roaming"),
        ("win32", {"APPDATA": "~/roaming"}, "roaming"),
    ],
)
def test_an_editors_folder_follows_the_platform(platform, variables, folder, home):
    environment = Environment(home=home, platform=platform, variables=variables)
    assert editor_folder(environment, "Code") == home / folder / "Code/User"


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///home/dev/my%20shop", "/home/dev/my shop"),
        ("file:///c%3A/work/shop", "c:\\work\\shop"),
        ("file://server/share/shop", "//server/share/shop"),
        ("vscode-remote://wsl%2BUbuntu/home/dev/shop", "/home/dev/shop"),
        ({"scheme": "file", "path": "/c:/work/shop"}, "c:\\work\\shop"),
        ({"scheme": "file", "authority": "server", "path": "/share"}, "//server/share"),
        ({"fsPath": "C:\\work\\shop"}, "C:\\work\\shop"),
        ({"scheme": "vscode-remote", "authority": "ssh", "path": "/srv/shop", "fsPath": "\\srv\\shop"}, "/srv/shop"),
        (None, ""),
    ],
)
def test_a_uri_gives_the_path_as_its_own_machine_spells_it(uri, path):
    assert uri_path(uri) == path


@pytest.mark.parametrize(
    ("content", "facts", "reason"),
    [('{"cwd": "/shop"}', {"cwd": "/shop"}, ""), (None, {}, ""), ('{"cwd', {}, "not valid"), ("[]", {}, "not a JSON")],
)
def test_a_damaged_sidecar_is_reported_and_a_missing_one_is_not(content, facts, reason):
    def read():
        yield (yield from read_sidecar(path))

    path = Path("state.json")
    if content:
        path.write_text(content)
    *skipped, found = read()
    assert found == facts
    assert [(each.path, each.reason[: len(reason)]) for each in skipped] == [("state.json", reason)] * bool(reason)


def test_a_records_events_get_its_time_and_a_key_each():
    own, result = "2026-01-01T00:00:00.000Z", Result(call_id="1", status="ok")
    items = [Event(type="user_message"), result, Event(type="command", timestamp=own)]
    first, between, last = place_events(items, time=1_800_000_000_000, key="m1", rewound=True)
    assert (first.timestamp, between, last.timestamp) == ("2027-01-15T08:00:00.000Z", result, own)
    assert [(each.key, each.rewound) for each in (first, last)] == [("m1:1", True), ("m1:2", True)]
    assert list(place_events(items)) == items


@pytest.mark.parametrize(("value", "parsed"), [(' {"a": 1}', {"a": 1}), ('{"a', '{"a'), ("12", "12"), ([1], [1])])
def test_only_text_that_spells_an_object_or_a_list_is_parsed(value, parsed):
    assert parse_if_json(value) == parsed
