"""Scores Beacon traces offline, from their evidence."""

from collections.abc import Iterator

from beacon_core import Evaluator, Request, Verdict, hookimpl


class LocalEvaluator(Evaluator):
    name = "local"
    remote = False

    def evaluate(self, request: Request) -> Verdict:
        from beacon_evaluator_local.answers import answer

        return Verdict(answers=answer(request), model=f"rules-{self.version}")


@hookimpl
def beacon_evaluators() -> Iterator[Evaluator]:
    yield LocalEvaluator()
