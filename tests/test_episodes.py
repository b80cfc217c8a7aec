from hypothesis import given
from hypothesis import strategies as st
from mining import MISSING, edit, no, ok, said

from beacon_core import error_signature, find_episodes, true_status


def test_a_fix_holds_the_very_events_of_the_failure_the_step_and_the_pass():
    events = [no("pytest", MISSING), ok("ls"), ok("pip install -e ."), ok("pytest")]
    [episode] = find_episodes(events)
    assert [id(each) for each in episode.events] == [id(events[0]), id(events[2]), id(events[3])]
    assert (episode.kind, episode.signature, episode.steps) == ("fix", error_signature(MISSING), 3)
    assert episode.score >= 0.5


def test_a_change_with_no_plain_link_is_a_weak_episode_and_ordinary_work_is_none():
    [episode] = find_episodes([no("pytest", "Error: stale schema"), ok("make schemas"), ok("pytest")])
    assert episode.draft.title == "`pytest` failed, and then passed" and episode.score < 0.5
    assert find_episodes([no("pytest", "AssertionError: 1 is not 2"), edit("a.py"), ok("pytest")]) == []


def test_a_correction_holds_the_act_and_the_words():
    events = [said("Add a page"), ok("npm install"), said("No, use pnpm instead of npm."), ok("pnpm install")]
    [episode] = find_episodes(events)
    assert (episode.kind, episode.events) == ("correction", tuple(events[1:3]))


def test_a_first_prompt_and_a_rewound_one_correct_nothing():
    assert find_episodes([said("Never commit to main"), ok("ls")]) == []
    assert find_episodes([ok("make"), said("Never commit to main", rewound=True)]) == []


def test_reading_a_log_is_no_failure():
    assert true_status(ok("cat build.log | tail", "error: old news")) == "ok"
    assert true_status(ok("make || true", "error: fresh news")) == "failed"


WORDS = "pytest git -C -m --x cd a=1 sudo timeout 5 '' \" | || && ; & <<EOF > $( ) python -c /tmp/x export"
commands = st.lists(st.sampled_from([*WORDS.split(), "\n", "uv run"]), max_size=6).map(" ".join)
outputs = st.sampled_from(["", MISSING, "unknown flag: --x here", "git: permission denied"])
calls = st.builds(ok, commands, outputs) | st.builds(no, commands, outputs)


@given(st.lists(calls | st.builds(said, st.text()), max_size=30))
def test_a_cure_is_found_after_any_events_and_every_episode_cites_only_those(events):
    cure = [no("rspec", "zsh: command not found: rspec"), ok("bundle exec rspec")]
    episodes = find_episodes([*events, *cure])
    assert [each.draft.title for each in episodes if each.events == tuple(cure)] == [
        "Use `bundle exec rspec`, not `rspec`"
    ]
    assert all(event in (*events, *cure) for each in episodes for event in each.events)
