import sys

import pytest
from evaluator_server import Server
from support import Session, install_plugin, repository


@pytest.fixture
def shop(home, monkeypatch):
    """A repository that is the working directory."""
    folder = repository()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def session(shop):
    return Session(shop).command("pytest", "ImportError: no module named generated", 1).command("make generate")


@pytest.fixture
def evaluator(monkeypatch):
    """A loopback server that both remote evaluators are pointed at."""
    with Server() as server:
        monkeypatch.setenv("BEACON_JEV_ENDPOINT", server.url)
        monkeypatch.setenv("BEACON_SUBQ_ENDPOINT", server.url)
        yield server
        server.shutdown()


@pytest.fixture
def plugin(monkeypatch, home):
    """Installs a plugin that this process sees too."""
    names = []

    def install(name, source, redacts=""):
        install_plugin(monkeypatch, name, source)
        with (home / f"site/{name}-1.0.dist-info/entry_points.txt").open("a") as stream:
            stream.write(f"[beacon.redacts]\n{name} = {redacts}\n" if redacts else "")
        monkeypatch.syspath_prepend(home / "site")
        names.append(name)

    yield install
    for name in names:
        sys.modules.pop(name, None)
