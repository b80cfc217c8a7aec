import pytest
from beacon_evaluator_subq import SubQ
from jevcompat.mock import MockConfig, Running

from beacon_core import BeaconError
from beacon_core.testing import check_evaluator


@pytest.mark.parametrize(
    ("endpoint", "key", "message"),
    [
        (SubQ.endpoint, "", "SUBQ_API_KEY"),
        (SubQ.endpoint.replace("https", "http"), "key", "unencrypted"),
        ("https://API.typesafe.ai./v1/systemone", "key", "must not go to another"),
        (SubQ.endpoint, "two words", "has a space"),
    ],
)
def test_settings_that_would_misplace_or_lack_a_key_are_refused(endpoint, key, message):
    with pytest.raises(BeaconError, match=message):
        SubQ().check({"endpoint": endpoint, "model": SubQ.model, "api-key": key})


def test_it_conforms():
    with Running(MockConfig()) as server:
        check_evaluator(SubQ(), {"endpoint": f"{server.url}/v1/systemone", "model": "mock"})
