import pytest
from beacon_evaluator_jev import Jev
from jevcompat.mock import MockConfig, Running

from beacon_core import BeaconError
from beacon_core.testing import check_evaluator


@pytest.mark.parametrize(
    ("endpoint", "key", "message"),
    [
        (Jev.endpoint, "", "TYPESAFE_API_KEY"),
        (Jev.endpoint.replace("https", "http"), "key", "unencrypted"),
        ("https://API.subq.ai./v1/systemone", "key", "must not go to another"),
        (Jev.endpoint, "two words", "has a space"),
    ],
)
def test_settings_that_would_misplace_or_lack_a_key_are_refused(endpoint, key, message):
    with pytest.raises(BeaconError, match=message):
        Jev().check({"endpoint": endpoint, "model": Jev.model, "api-key": key})


def test_it_conforms():
    with Running(MockConfig(key="correct-horse")) as server:
        check_evaluator(Jev(), {"endpoint": f"{server.url}/v1/systemone", "api-key": "correct-horse"})
