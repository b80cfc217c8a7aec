import shlex
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from beacon_dashboard.app import create_app
from evaluator_server import Server
from support import Session, ask, repository

from beacon_core import Environment
from beacon_core.browse import Browser, allowed_hosts, authority, listen


@pytest.fixture
def serve():
    """Serves HOME as it stands, and returns a client that has followed the printed address."""
    with ExitStack() as stack:

        def start(flags=""):
            warnings = []
            browser = Browser(Environment.current(), warnings.append)
            browser.refresh()
            listener = stack.enter_context(listen("127.0.0.1:0"))
            app = create_app(
                browser, token="open", port=listener.getsockname()[1], hosts=allowed_hosts(listener),
                flags=shlex.split(flags), warn=warnings.append,
            )  # fmt: skip
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = stack.enter_context(httpx.Client(base_url=f"http://{authority(listener)}", trust_env=False))
            client.launch_url = str(client.get("/?token=open").request.url)
            client.warnings = warnings
            return client

        yield start


@pytest.fixture
def remote(monkeypatch):
    """The loopback server, as both Jev and SubQ."""
    with Server() as server:
        for name in ("JEV", "SUBQ"):
            monkeypatch.setenv(f"BEACON_{name}_ENDPOINT", server.url)
        yield server
        server.shutdown()


@pytest.fixture
def recurring():
    """One failure, with its fix, in three sessions a week apart. `hit` adds another."""
    shop = repository()

    def hit(day, steps=0):
        session = Session(shop, f"Work of {day}", day=day)
        for number in range(steps):
            session.reply(f"Step {number}")
        return session.command("pytest", "error: SHOP_DB is not set", 1).command("SHOP_DB=test.db pytest", "4 passed")

    return SimpleNamespace(shop=shop, hit=hit, sessions=[hit(f"2026-03-{day:02}") for day in (1, 8, 15)])


@pytest.fixture
def learned():
    """A failure and its fix in events 2 to 4, approved as a memory."""
    shop = repository()
    session = Session(shop, "Get the tests to pass")
    session.command("pytest", "ModuleNotFoundError: No module named 'shop.generated'", 1)
    session.command("make generate", "wrote shop/generated.py").command("PYTHONPATH=src pytest", "4 passed")
    [suggestion] = ask("memory", "suggest", "--project", shop)["suggestions"]
    candidate = ask("memory", "candidates", "create", "--suggestion", suggestion["id"])
    memory = ask("memory", "candidates", "approve", candidate["id"], "--title", "Run make generate first")["memory"]
    return SimpleNamespace(shop=shop, session=session, memory=memory, path=f"/memory/{memory['id']}")
