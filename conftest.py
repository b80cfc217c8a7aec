"""Fixtures for every test, the plugins' included."""

import os
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "beacon", derandomize=True, database=None, deadline=None, max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("beacon")

SHARED = os.environ.get("BEACON_SHARED_DIR")
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty HOME, which is also the working directory, and a cleared environment."""
    folder = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - KEPT_VARIABLES:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(folder)
    assert Path.home() == folder
    return folder


@pytest.fixture(scope="session", autouse=True)
def _scan_the_installed_distributions_once():
    """Each command that runs in this process would scan them all again, which is a fifth of the tests' time."""
    usual_path, installed = list(sys.path), entry_points()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "beacon_core.registry.entry_points", lambda: installed if sys.path == usual_path else entry_points()
        )
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder with other people's transcripts and vendors' schemas, which are not in this repository."""
    if not SHARED:
        pytest.skip("BEACON_SHARED_DIR is not set")
    return Path(SHARED)
