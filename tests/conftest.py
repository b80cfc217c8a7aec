import pytest
from evaluator_server import Server
from support import Session, repository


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
