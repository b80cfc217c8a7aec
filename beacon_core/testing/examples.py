"""Running a check on generated examples, the same ones every time."""

from collections.abc import Callable

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st


def for_examples(number: int, check: Callable[[st.DataObject], None]) -> None:
    # No shrinking: each example reads files, so it would turn a failure into minutes of waiting.
    @settings(
        max_examples=max(number, 1),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def run(data: st.DataObject) -> None:
        check(data)

    run()
