"""Loopback sockets, MCP servers, and what is installed here."""

from beacon_core.system import catalogue, loopback
from beacon_core.system.catalogue import skills_folder
from beacon_core.system.mcp_client import probe

__all__ = ["catalogue", "loopback", "probe", "skills_folder"]
