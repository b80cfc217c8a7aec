"""Recall, MCP and doctor say that shared lessons wait."""

import asyncio

from support import Session, ask, remember, run
from teammates import lesson_file

from beacon_core import Environment
from beacon_core.builtin.mcp.server import build_server
from beacon_core.memory.beacon import Beacon


def test_recall_mcp_and_doctor_name_import_until_it_is_run(shop):
    server = build_server(Beacon(Environment.current(), print))

    def replies():
        reply = asyncio.run(server.call_tool("get_memory_context", {"task": "pytest", "project": str(shop)}))
        return [reply.content[0].text, run("memory", "recall", "pytest").stderr, run("doctor").stdout]

    lesson_file(shop, "a.md", "Zebra"), lesson_file(shop, "b.md", "Zebra")
    assert all("2 shared lessons wait" in each and "`beacon memory import`" in each for each in replies())
    remember(Session(shop))
    assert all("2 shared lessons wait" in each and "Zebra" not in each for each in replies())
    assert ask("memory", "recall", "pytest")["shared_waiting"] == ask("doctor")["store"]["shared_waiting"] == 2
    run("memory", "import")
    assert not any("memory import" in each for each in replies())
