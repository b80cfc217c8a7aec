"""What a release made public keeps working. The pinned files are frozen: add one for a new release."""

import json

import pytest
import surface
from support import ROOT

RELEASES = sorted((ROOT / "tests/fixtures/surface").glob("*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def accepts_the_same_calls(old, new):
    """Every earlier parameter is there, positional ones in their places, and nothing new is required."""
    if old is None or new is None:
        return old is None

    def positional(signature):
        return [each.split()[0] for each in signature if "positional" in each.split()[1]]

    required = {each for each in new if not each.endswith("optional") and " var_" not in each}
    return (
        {each.split()[0] for each in old} <= {each.split()[0] for each in new}
        and positional(new)[: len(positional(old))] == positional(old)
        and required <= set(old)
    )


@pytest.mark.parametrize("part", ["names", "hooks"])
def test_released_names_keep_their_signatures(released, part):
    now = getattr(surface, part)()
    assert released[part].keys() - now.keys() == set()
    assert [name for name, old in released[part].items() if not accepts_the_same_calls(old, now[name])] == []


@pytest.mark.parametrize("part", ["commands", "mcp_tools"])
def test_released_commands_and_tools_keep_their_flags_and_arguments(released, part):
    now = getattr(surface, part)()
    assert released[part].keys() - now.keys() == set()
    assert [(name, each) for name, old in released[part].items() for each in old if each not in now[name]] == []


@pytest.mark.parametrize("part", ["routes", "plugins"])
def test_released_routes_and_entry_points_stay(released, part):
    assert set(released[part]) <= set(getattr(surface, part)())


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        (["a positional_or_keyword", "b positional_or_keyword optional", "c keyword_only optional"], True),
        (["a positional_or_keyword"], False),
        (["b positional_or_keyword optional", "a positional_or_keyword"], False),
        (["a positional_or_keyword", "b positional_or_keyword"], False),
        (["a positional_or_keyword", "b positional_or_keyword optional", "c keyword_only"], False),
    ],
)
def test_the_check_tells_an_addition_from_a_break(new, kept):
    assert accepts_the_same_calls(["a positional_or_keyword", "b positional_or_keyword optional"], new) is kept
