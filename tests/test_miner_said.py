from functools import partial

import mining
import pytest
from mining import MINERS, denied, edit, ok, said

from beacon_core.testing import check_miner, mine

titles = partial(mining.titles, "said")


def after_work(*texts, diff="+x"):
    return [
        [said("Add a page"), edit("a.ts", diff), ok("npm install"), said(text), ok("pnpm install")] for text in texts
    ]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("No, use pnpm instead of npm.", "Use pnpm instead of npm"),
        ("please never commit to main", "Never commit to main"),
        ("We use pnpm in this repo, not npm", "Use pnpm in this repo, not npm"),
        ("No, this is a pnpm repo", "This is a pnpm repo"),
        ("No, tests have to run inside the container", "Tests have to run inside the container"),
        ("Don't use npm here. Use pnpm.", "Don't use npm here; use pnpm"),
        ("以後都用 pnpm 安裝套件", "以後都用 pnpm 安裝套件"),
        ("Nunca hagas commit en main", "Nunca hagas commit en main"),
        ("Don't create a PR, just a commit", None),
        ("Build a release script for this project", None),
        ("wait, why does the test fail?", None),
        ("Always make the button blue", None),
        ("Never run the tests for now", None),
        ('{"task": "never commit to main"}', None),
    ],
)
def test_one_session_gives_a_lesson_only_for_a_lasting_rule_about_the_work(text, title):
    assert titles(*after_work(text)) == [title] * bool(title)


def test_a_reason_for_a_denial_is_a_lesson_once_it_is_given_again():
    session = [said("Go"), denied("pip install x"), said("use uv add for dependencies"), ok("uv add x")]
    assert titles(session) == []
    assert titles(session, session) == ["Use uv add for dependencies"]


def test_contradictory_rules_stay_two():
    one, other = "Always use pnpm, never npm", "Always use npm, never pnpm"
    assert sorted(titles(*after_work(one, other, one, other))) == [other, one]


def test_a_phrase_that_people_repeat_is_a_lesson_in_their_most_usual_words():
    texts = ("yes, do atomic commits", "can you split that and do atomic commits?", "fix it, use atomic commits")
    assert titles(*after_work(*texts[:2])) == []
    assert titles(*after_work(*texts)) == ["Do atomic commits"]


def test_a_repeated_request_is_found_in_any_language():
    assert titles(*after_work("好，先跟我討論做法", "有問題，先跟我討論做法", "等等，先跟我討論做法")) == [
        "先跟我討論做法"
    ]
    assert (
        len(titles(*after_work(*(f"{start}, zeig mir zuerst einen Entwurf" for start in ("Gut", "Halt", "Na"))))) == 1
    )


def test_routine_orders_the_products_own_words_and_templates_are_no_lessons():
    assert titles(*after_work("commit and push", "ok, commit and push", "commit and push it", "create a PR")) == []
    assert titles(*after_work(*["use the shadow ledger"] * 3, diff="+class ShadowLedger")) == []
    template = "Read the worker inbox for run {}, report concrete progress to the leader and follow the relay protocol."
    assert titles(*after_work(*map(template.format, (1, 2, 3)))) == []


def test_a_chore_that_people_keep_asking_for_names_its_command():
    texts = ("fix lint", "lint is failing again", "can you run the linter?", "fix the lint errors")
    assert titles(*([*session, ok("make lint")] for session in after_work(*texts))) == [
        "Run `make lint` before you commit or call the work done"
    ]


def test_a_request_for_docs_names_the_document():
    texts = ("update the changelog", "you forgot the changelog", "is the changelog up to date?", "sync the docs")
    assert "After a change, check whether the changelog should be updated too" in titles(*after_work(*texts))


def test_a_lone_reproach_is_listed_without_a_draft():
    [pattern] = mine(MINERS["said"], after_work("why did you commit the generated report?"))
    assert pattern.draft is None and "generated report" in pattern.label


def test_it_conforms():
    check_miner(MINERS["said"], after_work("Never commit to main", "Never commit to main"), examples=5)


def test_a_pasted_request_is_a_pattern_without_a_draft():
    request = (
        "Take ticket #{} and don't write a design first, it is small enough to do without one, just make a short "
        "plan, and then have two subagents write the code, and then check their work yourself and open a pull request "
        "that names the ticket so that merging closes it"
    )
    sessions = [[said(request.format(number)), edit("a.ts")] for number in (7, 8, 9)]
    [pattern] = [each for each in mine(MINERS["said"], sessions) if each.label.startswith("pasted")]
    assert (len(pattern.occurrences), pattern.draft) == (3, None)


def test_a_phrase_among_one_off_orders_does_not_take_one_of_them_for_its_title():
    orders = [
        "Write the quarterly billing export using subagents",
        "Fix flaky checkout screenshots using subagents",
        "Review onboarding emails wording using subagents",
        "Update kiosk firmware notes using subagents",
    ]
    assert titles(*after_work(*orders)) == []
