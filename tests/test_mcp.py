import asyncio
import json
import os
import subprocess

import httpx
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from support import BEACON, ask, install_plugin, remember, run, spawn

from beacon_core import Environment
from beacon_core.builtin.mcp.server import build_server
from beacon_core.memory.beacon import Beacon


def call(tool, **arguments):
    async def talk():
        async with Client(build_server(Beacon(Environment.current(), print))) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(talk())


@pytest.mark.parametrize(("mode", "protocol"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_gets_an_approved_lesson(session, shop, home, mode, protocol):
    memory = remember(session)
    before = (home / ".beacon/endpoint/memory.db").read_bytes()

    async def talk():
        server = StdioServerParameters(command=BEACON[0], args=[*BEACON[1:], "mcp", "serve"], cwd=shop)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == protocol
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
                "search_memory",
                "get_memory",
                "get_memory_context",
            }
            context = await client.call_tool("get_memory_context", {"task": "why does pytest fail on a new clone?"})
            whole = await client.call_tool("get_memory", {"id": memory["id"]})
            return json.loads(context.content[0].text), whole.structured_content

    context, whole = asyncio.run(talk())
    assert [each["id"] for each in context["context"]] == [memory["id"]]
    assert whole == memory
    assert (home / ".beacon/endpoint/memory.db").read_bytes() == before


def test_outside_a_project_it_asks_for_one(monkeypatch, session, shop, home):
    memory = remember(session)
    monkeypatch.chdir(home)
    refused = call("get_memory_context", task="pytest")
    assert refused.is_error
    assert "`project`" in refused.content[0].text
    assert call("search_memory", project=str(shop / "web")).structured_content["returned"] == 1
    assert call("search_memory", project_id=memory["project"]["id"]).structured_content["returned"] == 1
    assert call("search_memory", project="${workspaceFolder}").is_error


def test_a_plugins_folder_is_not_the_project(monkeypatch, shop):
    monkeypatch.setenv("PLUGIN_ROOT", str(shop))
    assert call("get_memory_context", task="pytest").is_error


def test_an_unknown_id_is_a_tool_error_with_its_reason(shop):
    assert call("get_memory", id="nope").content[0].text.startswith("memory not found: nope")


def test_stdout_is_json_rpc_only_even_when_a_plugin_prints(monkeypatch, session):
    remember(session)
    install_plugin(monkeypatch, "noisy", "import os\nprint('banner')\nos.write(1, b'raw banner\\n')")
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [("initialize", hello), ("tools/call", {"name": "search_memory", "arguments": {"q": "pytest"}})]
    with subprocess.Popen([*BEACON, "mcp", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for number, (method, params) in enumerate(requests):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            os.write(server.stdin.fileno(), json.dumps(message).encode() + b"\n")
            reply = json.loads(server.stdout.readline())
        server.stdin.close()
        assert server.stdout.read() == b""
    assert json.loads(reply["result"]["content"][0]["text"])["returned"] == 1


def test_http_serves_only_loopback_clients_that_have_the_token(session, home):
    memory = remember(session)
    command = [*BEACON, "mcp", "serve", "--transport", "http", "--addr", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            config = ask("mcp", "doctor", "--transport", "http", "--addr", url.split("/")[2])["client_config"]
            entry = config["mcpServers"]["beacon"]

            async def talk():
                async with (
                    create_mcp_http_client(entry["headers"]) as http,
                    Client(streamable_http_client(entry["url"], http_client=http)) as client,
                ):
                    return await client.call_tool("get_memory", {"id": memory["id"]})

            assert asyncio.run(talk()).structured_content["title"] == memory["title"]
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xff"}):
                refused = httpx.post(url, json={}, headers=headers)
                assert (refused.status_code, "beacon mcp doctor" in refused.text) == (401, True)
            assert (home / ".beacon/mcp-token").stat().st_mode & 0o777 == 0o600
            assert httpx.get(url.replace("/mcp", "/health")).json() == {"status": "ok"}
            assert httpx.post(url, json={}, headers=entry["headers"] | {"Host": "evil.example"}).status_code == 421
        finally:
            server.terminate()
    assert "loopback" in run("mcp", "serve", "--transport", "http", "--addr", "0.0.0.0:8766", code=1).stderr


def test_a_token_that_others_could_read_is_refused(home):
    (token := home / ".beacon/mcp-token").parent.mkdir()
    token.write_text("x" * 43)
    token.chmod(0o644)
    assert "delete it" in run("mcp", "serve", "--transport", "http", "--addr", "127.0.0.1:0", code=1).stderr


def test_a_line_that_is_not_json_gets_a_parse_error_and_the_next_is_answered():
    text = 'hello\n\n{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n'
    error, answer = map(json.loads, spawn("mcp", "serve", input=text).stdout.splitlines())
    assert (error["id"], error["error"]["code"], answer["id"]) == (None, -32700, 7)


def test_doctor_really_starts_the_server():
    assert sorted(ask("mcp", "doctor")["tools"]) == ["get_memory", "get_memory_context", "search_memory"]


def test_the_demo_ends_with_a_lesson_recalled_and_leaves_home_alone(home):
    assert "PYTHONPATH" in ask("demo")["context"][0]["title"]
    assert list(home.iterdir()) == []


def test_piped_requests_with_nulls_and_half_a_surrogate_pair_are_answered(session):
    remember(session)
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    search = {"name": "search_memory", "arguments": {"q": "pytest \udcb2 😀", "kind": None, "limit": None}}
    requests = enumerate([("initialize", hello), ("tools/call", search)])
    text = "".join(json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) + "\n" for n, (m, p) in requests)
    reply = json.loads(spawn("mcp", "serve", input=text).stdout.splitlines()[1])
    assert reply["result"]["structuredContent"]["returned"] == 1


@pytest.mark.parametrize(("tool", "key"), [("get_memory_context", "context"), ("search_memory", "memories")])
def test_search_words_may_be_sent_as_query(session, tool, key):
    wanted = remember(session, "Pin Node 20", "Vite fails on newer versions.")
    remember(session)
    reply = call(tool, query="vite").structured_content
    assert [each["id"] for each in reply[key]] == [wanted["id"]]
    assert "note" not in reply


@pytest.mark.parametrize("tool", ["get_memory_context", "search_memory"])
def test_an_unknown_argument_without_search_words_is_an_error(session, tool):
    remember(session)
    refused = call(tool, keywords="pytest", q=" ")
    assert refused.is_error
    assert refused.content[0].text.startswith("unknown argument `keywords`; send the search words as `task`")
    assert call(tool).structured_content["returned"] == 1


def test_an_unknown_argument_beside_search_words_is_named(session):
    remember(session)
    reply = call("get_memory_context", task="pytest", cwd="/elsewhere").structured_content
    assert reply["returned"] == 1
    assert reply["note"].startswith("ignored the unknown argument `cwd`")


def test_every_declared_argument_is_known_and_the_first_250_characters_of_the_instructions_stand_alone(shop):
    async def talk():
        async with Client(build_server(Beacon(Environment.current(), print))) as client:
            return client.instructions, (await client.list_tools()).tools[0]

    instructions, tool = asyncio.run(talk())
    assert not call(tool.name, **dict.fromkeys(tool.input_schema["properties"])).is_error
    first_line = instructions.partition("\n")[0]
    assert len(first_line) <= 250
    assert all(each in first_line for each in ("get_memory_context", "`task`", "`project`", "when a command fails"))


def test_an_id_from_also_fetches_its_lesson(session):
    memory = remember(session)
    [other] = call("get_memory_context", task="paint the bicycle shed").structured_content["also"]
    assert call("get_memory", id=other["id"]).structured_content == memory
    assert "also" not in call("search_memory", q="paint").structured_content


@pytest.mark.parametrize("spelling", [lambda root: ["billing/a.py"], lambda root: str(root / "billing/a.py")])
def test_the_lessons_of_the_files_in_hand_come_first(session, shop, spelling):
    remember(session, "Keep cents", "Never floats.", "--path", "billing/**")
    remember(session)
    reply = call("search_memory", q="pytest", files=spelling(shop)).structured_content
    assert [each["title"] for each in reply["memories"]] == ["Keep cents", "Run make generate before pytest"]
