import pytest
from beacon_evaluator_jev import Jev

from beacon_core import BeaconError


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
