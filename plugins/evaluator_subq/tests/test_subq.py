import pytest
from beacon_evaluator_subq import SubQ

from beacon_core import BeaconError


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
