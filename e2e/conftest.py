import socket

import pytest
from scripted_model import ScriptedModel


@pytest.fixture(autouse=True, scope="session")
def only_loopback():
    """Real harness CLIs must have nowhere else to connect to."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("these tests need a network namespace with only loopback; run `make e2e`", 1)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
