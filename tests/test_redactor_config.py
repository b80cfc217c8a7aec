"""The `[redaction]` table, and the cost of loading the plugin."""

import subprocess
import sys

import pytest
from support import install_plugin

from beacon_core import BeaconError, Environment
from beacon_core.builtin.redactor import beacon_redactors
from beacon_core.text.redaction import Redaction


@pytest.fixture
def configured(home):
    def load(table):
        environment = Environment(home=home)
        environment.beacon_home.mkdir(exist_ok=True)
        environment.config_path.write_text(f"[redaction]\n{table}\n", encoding="utf-8")
        return list(beacon_redactors(environment))

    return load


def test_there_are_two_redactors_and_one_is_outbound_only(configured):
    assert [(each.name, each.outbound_only) for each in configured("")] == [
        ("secrets", False),
        ("personal", True),
    ]


def test_a_users_pattern_is_hidden_everywhere(configured):
    redact = Redaction(configured(r"patterns = ['[\w-]+\.corp\.example', '(?i)zürich']"))
    assert redact("é ssh db-1.corp.example in ZÜRICH") == "é ssh [REDACTED] in [REDACTED]"


def test_a_users_pattern_does_not_eat_the_marker(configured):
    redact = Redaction(configured("patterns = ['[A-Z]{5,}']"))
    assert redact(redact("project ORION")) == "project [REDACTED]"


@pytest.mark.parametrize("allow", ["fixture-[0-9]+", "^fixture-1234$", r"DEMO_TOKEN=\S+"])
def test_an_allowed_value_and_its_copies_stay(configured, allow):
    redact = Redaction(configured(f"allow = ['{allow}']"))
    assert (
        redact("DEMO_TOKEN=fixture-1234 fixture-1234 token=other-5678")
        == "DEMO_TOKEN=fixture-1234 fixture-1234 token=[REDACTED]"
    )


def test_allowing_part_of_a_value_does_not_expose_it(configured):
    assert Redaction(configured("allow = ['test']"))("token=test-1234") == "token=[REDACTED]"


def test_the_allow_list_covers_addresses(configured):
    redact = Redaction(configured(r"allow = ['\S+@example\.com']"), outbound=True)
    assert redact("a@example.com b@example.org") == "a@example.com [REDACTED]"


def test_the_version_follows_the_config(configured):
    tables = ["", "patterns = ['a']", "patterns = ['b']", "allow = ['a']"]
    assert len({configured(table)[0].version for table in tables * 2}) == len(tables)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("patterns = ['a', '(b']", r"expression 2 is not valid RE2.*missing \).*correct or remove"),
        ("allow = ['(?<=a)b']", "expression 1 is not valid RE2.*look-around"),
        ("patterns = ['a*']", "matches the empty string; correct or remove"),
        ("patterns = 'a'", "must be a list of strings; write it as"),
        ("allow = [1]", "must be a list of strings; write it as"),
        ("pattern = ['a']", "not a known key; use `patterns` or `allow`"),
    ],
)
def test_a_bad_config_is_refused_with_the_file_the_cause_and_the_fix(configured, capfd, table, message):
    with pytest.raises(BeaconError, match=rf"config\.toml: .*{message}"):
        configured(table)
    assert capfd.readouterr().err == ""


def with_config(home, text):
    environment = Environment(home=home)
    environment.beacon_home.mkdir(exist_ok=True)
    environment.config_path.write_text(text, encoding="utf-8")
    return environment


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Redaction]\npatterns = ['orion']", "[Redaction] is not a known section, so write [redaction]"),
        ("[redactions]", "[redactions] is not a known section"),
        ("[redaction]\n[REDACTION]\nallow = ['orion']", "[REDACTION] is not a known section"),
        ("[redacton]\npattern = ['orion']", "[redacton] is not a known section"),
        ("[redact]\npatterns = ['orion']", "[redact] is not a known section"),
        ("[[redactions]]\npatterns = ['orion']", "[redactions] is not a known section"),
        ("[beacon.redaction]\npatterns = ['orion']", "[beacon.redaction] is not a known section"),
        ("[pin]\nbudget = 1", "[pin] is not a known section, so write [pins]"),
        ("[Semantic]\nmodel = 'm'", "[Semantic] is not a known section, so write [semantic]"),
        ("patterns = ['orion']", "'patterns' is outside any section, so write [redaction] on a line above it"),
        ("patterns = []\n[redaction]", "'patterns' is outside any section"),
        ("colour = 'orion'", "'colour' is outside any section"),
        ("[semantic]\nmodel = 'm'\npatterns = ['orion']", "'patterns' is under [semantic], so write [redaction]"),
    ],
)
def test_a_setting_that_missed_its_section_is_named_without_its_value(home, text, message):
    with pytest.raises(BeaconError) as raised:
        list(beacon_redactors(with_config(home, text)))
    assert f"config.toml: {message}" in str(raised.value)
    assert "orion" not in str(raised.value)


@pytest.mark.parametrize(
    ("section", "key"),
    [
        ("acme", "patterns"),
        ("redaction_acme", "patterns"),
        ("reactions", "emoji"),
        ("ping", "host"),
        ("pins", "budget"),
    ],
)
def test_another_section_is_no_near_miss(home, section, key):
    environment = with_config(home, f"[{section}]\n{key} = 1\n[[rules]]\na = 1\n[redaction]\npatterns = ['orion']")
    assert Redaction(beacon_redactors(environment))("orion") == "[REDACTED]"
    assert environment.config(section) == {key: 1}


def test_an_installed_plugin_may_have_a_section_of_its_own_name(monkeypatch, home):
    environment = with_config(home, "[redactor]\npatterns = ['a']")
    with pytest.raises(BeaconError, match="not a known section"):
        environment.config("redaction")
    assert environment.config("redactor") == {"patterns": ["a"]}
    install_plugin(monkeypatch, "redactor", "")
    monkeypatch.syspath_prepend(home / "site")
    assert environment.config("redaction") == {}


def test_listing_the_redactors_does_not_import_re2():
    program = (
        "import sys; from beacon_core import Environment;"
        "from beacon_core.builtin.redactor import beacon_redactors;"
        "print(len(list(beacon_redactors(Environment.current()))), 're2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["2", "False"]
