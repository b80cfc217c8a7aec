"""Listening on this machine only."""

import errno
import ipaddress
import socket

from beacon_core.errors import BeaconError


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def listen(address: str) -> socket.socket:
    """Bind `HOST:PORT`, refusing any host but loopback. Port 0 picks a free one."""
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdigit()) or int(port) > 65535:
        raise BeaconError(f"{address} is not HOST:PORT; give --addr like 127.0.0.1:8765")
    if not is_loopback(host):
        raise BeaconError(f"{address} is not a loopback address; use 127.0.0.1, [::1] or localhost")
    host = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    try:
        listener = socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BeaconError(f"cannot listen on {address}: {cause}; choose another with --addr") from error
    # Connections inherit it; without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def allowed_hosts(listener: socket.socket) -> list[str]:
    """Return the Host headers to accept. Any other may be a web page that pointed its own name at loopback."""
    port = listener.getsockname()[1]
    hosts = [authority(listener), *(f"{host}:{port}" for host in ("localhost", "127.0.0.1", "[::1]"))]
    return [*hosts, *(host.removesuffix(":80") for host in hosts if port == 80)]
