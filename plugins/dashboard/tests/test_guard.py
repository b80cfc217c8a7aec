import json
import signal
import subprocess
import sys

import httpx
from support import BEACON, Session, ask, repository, run

from beacon_core.browse import authority, listen


def test_the_token_becomes_a_cookie_and_leaves_the_address(serve):
    client = serve()
    client.cookies.clear()
    for path in ("/", "/traces", "/nothing", "/?token=wrong", "/?token=é"):
        assert client.get(path).status_code == 403
    assert client.get("/", headers={"Cookie": f"beacon_dashboard_{client.base_url.port}=wrong"}).status_code == 403
    reply = client.get("/memory.html?token=open&state=approved")
    assert reply.headers["location"] == "/memory.html?state=approved"
    cookie = reply.headers["set-cookie"]
    assert cookie.startswith(f"beacon_dashboard_{client.base_url.port}=")
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert client.get("/").status_code == 200


def test_the_exchange_stays_on_this_host(serve):
    client = serve()
    assert client.get(client.launch_url.replace("/?", "//traces?")).headers["location"] == "/traces"


def test_other_hosts_and_methods_are_refused_and_every_reply_has_the_policy(serve):
    client = serve()
    foreign = client.get("/?token=open", headers={"Host": f"example.com:{client.base_url.port}"})
    assert foreign.status_code == 403 and "set-cookie" not in foreign.headers
    writes = [client.request(method, "/") for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS")]
    assert {(each.status_code, each.headers["allow"]) for each in writes} == {(405, "GET, HEAD")}
    head = client.head("/")
    assert (head.status_code, head.content) == (200, b"")
    for reply in (foreign, *writes, head, client.get("/nothing"), client.get("/static/style.css")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_busy_port_and_a_public_address_are_explained():
    with listen("127.0.0.1:0") as taken:
        assert "the port is in use" in run("endpoint", "dashboard", "--addr", authority(taken), code=1).stderr
    assert "not a loopback address" in run("endpoint", "dashboard", "--addr", "0.0.0.0:0", code=1).stderr


def test_the_command_syncs_once_opens_the_browser_and_stops_on_interrupt(home, monkeypatch):
    shop = repository()
    Session(shop, "Before the launch")
    (opener := home / "opener.py").write_text("import sys; print('opened', sys.argv[1], flush=True)")
    monkeypatch.setenv("BROWSER", f"{sys.executable} {opener} %s")
    command = [*BEACON, "endpoint", "dashboard", "--addr", "127.0.0.1:0", "--json", "--open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert server.stdout.readline().split() == ["opened", url]
            Session(shop, "After the launch")
            with httpx.Client(follow_redirects=True, trust_env=False) as client:
                traces = url.replace("/?", "/traces?")
                text = client.get(traces).text
                assert "Before the launch" in text and "After the launch" not in text
                ask("endpoint", "sync")
                assert "After the launch" in client.get(traces).text
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=30), server.returncode) == (("", ""), 0)
        finally:
            server.kill()
