import pytest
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
