import socket

import pytest


@pytest.fixture(autouse=True, scope="session")
def only_loopback():
    """Real harness CLIs must have nowhere else to connect to."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("these tests need a network namespace with only loopback; run `make e2e`", 1)
