"""Each layout here is what its installer wrote: uv 0.13, pipx 1.21 and pip 23."""

import json
import sys
from importlib.metadata import PathDistribution

import pytest
from support import run

from beacon_core.services import installation

GIT = {"url": "https://git.example.com/beacon", "vcs_info": {"vcs": "git", "commit_id": "abc123"}}


@pytest.fixture
def clone(home):
    (home / "my clone/plugins/dashboard").mkdir(parents=True)
    return home / "my clone"


@pytest.fixture
def installed(home, monkeypatch):
    """Makes Beacon seem installed, without plugins, in an environment that has `files`."""

    def lay_out(origin, installer="pip", files=()):
        (info := home / "beacon-core/core.dist-info").mkdir(parents=True)
        (info / "INSTALLER").write_text(installer)
        (info / "direct_url.json").write_text(json.dumps(origin))
        for name, text in dict(files).items():
            (info.parent / name).write_text(text)
        monkeypatch.setattr(sys, "prefix", str(info.parent))
        monkeypatch.setattr(sys, "executable", "/env/python")
        monkeypatch.setattr(installation, "distribution", lambda name: PathDistribution(info))
        return installation.Installation.current().advice("dashboard")

    return lay_out


def command_in(advice):
    return advice.split("`")[1]


@pytest.mark.parametrize(
    ("installer", "files", "editable", "start"),
    [
        ("pip", {}, False, "/env/python -m pip install"),
        ("pip", {}, True, "/env/python -m pip install --editable"),
        ("uv", {}, False, "uv pip install --python /env/python --no-sources"),
        ("pip", {"pipx_metadata.json": "{}"}, False, "pipx inject beacon-core"),
        ("uv", {"pipx_metadata.json": "{}"}, True, "pipx inject beacon-core --pip-args=--no-sources --editable"),
        ("uv", {"uv-receipt.toml": "[damaged"}, False, "uv pip install --python /env/python --no-sources"),
    ],
)
def test_a_plugin_comes_from_the_same_clone_by_the_same_installer(installed, clone, installer, files, editable, start):
    advice = installed({"url": clone.as_uri(), "dir_info": {"editable": editable}}, installer, files)
    assert advice == f"install beacon-dashboard with `{start} '{clone}/plugins/dashboard'`"


def test_from_git_it_is_taken_at_the_cores_commit(installed):
    assert command_in(installed(GIT)).endswith(f"'git+{GIT['url']}@abc123#subdirectory=plugins/dashboard'")


def test_from_a_wheel_it_is_the_wheel_beside_it(installed, home):
    (wheel := home / "beacon_dashboard-0.1.0-py3-none-any.whl").touch()
    origin = {"url": (home / "beacon_core-0.1.0-py3-none-any.whl").as_uri(), "archive_info": {}}
    assert command_in(installed(origin)).endswith(f" {wheel}")


def test_a_clone_that_has_gone_is_asked_for(installed, home):
    assert installed({"url": (home / "gone").as_uri(), "dir_info": {}}).endswith(f"a clone of Beacon is at {home}/gone")


def test_a_uv_tool_is_installed_again_with_all_that_it_has(installed):
    receipt = f"""
        [tool]
        requirements = [
            {{ name = "beacon-core", extras = ["semantic"], git = "{GIT["url"]}?rev=main" }},
            {{ name = "beacon-harness-pi", git = "{GIT["url"]}?subdirectory=plugins%2Fharness_pi&rev=main" }},
            {{ name = "mine", editable = "/src/mine" }},
            {{ name = "six", specifier = ">=1" }},
        ]
        python = "3.12"
        constraints = [{{ name = "attrs", specifier = "==25.1" }}]
    """
    origin = GIT | {"vcs_info": GIT["vcs_info"] | {"requested_revision": "main"}}
    advice, source = installed(origin, "uv", {"uv-receipt.toml": receipt}), f"git+{GIT['url']}@main"
    assert command_in(advice) == (
        f"uv tool install 'beacon-core[semantic] @ {source}' "
        f"--with 'beacon-harness-pi @ {source}#subdirectory=plugins/harness_pi' --with-editable /src/mine "
        f"--with 'six>=1' --python 3.12 --with '{source}#subdirectory=plugins/dashboard'"
    )
    assert "the other options" in advice


@pytest.mark.parametrize(
    ("words", "plugin"), [("memory semantic download", "recall-semantic"), ("endpoint dashboard --open", "dashboard")]
)
def test_a_command_of_a_missing_plugin_names_the_plugin(monkeypatch, installed, words, plugin):
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", plugin)
    assert f"beacon-{plugin} is installed but disabled" in run(*words.split(), code=1).stderr
    installed(GIT, files={"pipx_metadata.json": "{}"})
    monkeypatch.setattr(installation, "GROUP", "no.plugins")
    assert f"install beacon-{plugin} with `pipx inject" in run(*words.split(), code=1).stderr


def test_a_new_plugin_is_installed_as_beacon_was(installed, home):
    installed(GIT, files={"pipx_metadata.json": "{}"})
    printed = run("plugins", "new", "miner", "mine").stdout
    assert f"pipx inject beacon-core --editable {home}/beacon-miner-mine\n" in printed
    assert "pipx inject beacon-core pytest hypothesis\n" in printed
