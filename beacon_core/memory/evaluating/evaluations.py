"""Running an evaluator over traces."""

import hashlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from attrs import Factory, define, evolve, frozen

from beacon_core.errors import BeaconError, EvaluatorError, describe
from beacon_core.evaluation import projection, rubric
from beacon_core.evaluation.withholding import without_remotes
from beacon_core.interfaces import Evaluator
from beacon_core.learning.evidence import evidence_from
from beacon_core.memory import drafts
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.evaluating import scored
from beacon_core.memory.evaluating.plugin_settings import Flags, Settings
from beacon_core.memory.review import Reviewer
from beacon_core.model.codec import encode
from beacon_core.model.evaluation import Evaluation, Preview, Request, Verdict
from beacon_core.model.memory import Candidate, Evidence
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.model.trace import Trace, event_id
from beacon_core.system import catalogue
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import one_line
from beacon_core.traces.index import Index

DEFAULT_EVALUATOR = "jev"
_GRACE_SECONDS = 3
"""How long Ctrl-C waits for answers that are already paid for."""


@frozen(kw_only=True)
class Job:
    trace: Trace
    project: Project
    request: Request
    preview: Preview
    evidence: Evidence
    fingerprint: str
    earlier: Evaluation | None
    """The stored evaluation that makes this call needless."""


@define
class Outcome:
    jobs: list[Job] = Factory(list)
    evaluations: list[Evaluation] = Factory(list)
    candidates: list[Candidate] = Factory(list)
    failures: dict[str, str] = Factory(dict)
    """Why each trace, by id, could not be scored."""
    stopped: str = ""

    @property
    def calls(self) -> list[Job]:
        return [job for job in self.jobs if job.earlier is None]


class Scoring:
    def __init__(self, beacon: Beacon, name: str, flags: Flags, timeout: float) -> None:
        variables = beacon.environment.variables
        name = (name or variables.get("BEACON_EVALUATOR", "")).strip().lower() or DEFAULT_EVALUATOR
        evaluators = beacon.registry.all(Evaluator)
        if name not in evaluators:
            plugin = catalogue.EVALUATORS.get(name)
            step = catalogue.install_hint(plugin) if plugin else "see `beacon plugins`"
            others = f", or choose one with --evaluator: {', '.join(evaluators)}" if evaluators else ""
            raise BeaconError(f"no plugin provides the evaluator {name}; {step}{others}")
        self._beacon = beacon
        self._timeout = timeout
        self.evaluator = evaluators[name]
        self.settings = Settings(beacon, self.evaluator, flags)
        self._settings, self._safe = self.settings.values, self.settings.safe
        self._public = repr([self._settings[each.name] for each in self.evaluator.settings if not each.secret])
        self.destination = self.evaluator.destination(self._settings)
        self.label = self._safe(f"{name}:{self.destination}" if self.destination else name)

    def plan(
        self, index: Index, traces: Iterable[Trace], chosen: Project | None, *, force: bool, cost: float | None
    ) -> Outcome:
        """Build every request. Nothing is sent or stored."""
        outcome = Outcome()
        redact = self._beacon.registry.redaction(outbound=self.evaluator.remote)
        with self._beacon.store() as store:
            known = {} if force else {(e.fingerprint, e.project.id): e for e in store.all(Evaluation)}
            for trace in traces:
                try:
                    job = self._job(index, trace, drafts.project_for(trace, chosen), redact)
                except Exception as error:
                    outcome.failures[trace.id] = self._safe(describe(error))
                    continue
                ids = self._beacon.scope(job.project, store).ids
                earlier = next((known[key] for each in ids if (key := (job.fingerprint, each)) in known), None)
                preview = job.preview if cost is None else evolve(job.preview, cost_usd=cost)
                outcome.jobs.append(evolve(job, earlier=earlier, preview=preview))
        return outcome

    def run(self, outcome: Outcome, concurrency: int, progress: Callable[[int, int], None]) -> None:
        """Make the calls, storing each result as it arrives."""
        waiting, total = deque(outcome.calls), len(outcome.calls)
        if not waiting:
            return
        lock = threading.Lock()
        finished = threading.Semaphore(0)

        def work(reviewer: Reviewer) -> None:
            while True:
                with lock:
                    if outcome.stopped or not waiting:
                        break
                    job = waiting.popleft()
                self._score(job, reviewer, outcome, lock)
                progress(total - len(waiting), total)
            finished.release()

        with self._beacon.reviewer() as reviewer:
            reviewer.store.prove_writable()
            progress(0, total)
            # Daemon threads, so that a server that never answers cannot hold up Ctrl-C.
            threads = [threading.Thread(target=work, args=(reviewer,), daemon=True) for _ in range(concurrency)]
            try:
                for thread in threads:
                    thread.start()
                for _ in threads:
                    while not finished.acquire(timeout=0.2):
                        pass
            except KeyboardInterrupt:
                outcome.stopped = "interrupted; the results so far are stored, and running again continues"
                deadline = time.monotonic() + _GRACE_SECONDS
                for thread in filter(threading.Thread.is_alive, threads):
                    thread.join(max(deadline - time.monotonic(), 0))
            # Never released: a straggler must not write once the store is closed.
            lock.acquire()
        order = {job.trace.id: number for number, job in enumerate(outcome.jobs)}
        outcome.evaluations.sort(key=lambda each: order[each.trace_id])
        outcome.candidates.sort(key=lambda each: order.get(each.evidence[0].trace_id, 0))

    def _job(self, index: Index, trace: Trace, project: Project, redact: Callable[[str], str]) -> Job:
        home, remote = str(self._beacon.environment.home), self.evaluator.remote

        def scrub(text: str) -> str:
            text = without_remotes(text, trace.project.remote_url) if remote else text
            return anonymous(redact(text), trace.info.cwd or trace.project.path, home, relative=False)

        projected = projection.project(trace, partial(index.events, trace.id), scrub, with_source=not remote)
        request = Request(
            projection=projected,
            questions=rubric.QUESTIONS,
            rubric_version=rubric.VERSION,
            rubric_hash=rubric.HASH,
            settings=self._settings,
            timeout=self._timeout,
        )
        asked = repr((self.label, self.evaluator.version, self._public, rubric.HASH, trace.id, encode(projected)))
        seen = {event.number for event in projected.events}
        return Job(
            trace=trace,
            project=project,
            request=request,
            preview=self.evaluator.preview(request),
            evidence=evidence_from(trace, (event for event in index.events(trace.id) if event.number in seen)),
            fingerprint=hashlib.sha256(asked.encode()).hexdigest()[:32],
            earlier=None,
        )

    def _score(self, job: Job, reviewer: Reviewer, outcome: Outcome, lock: threading.Lock) -> None:
        try:
            verdict = self._checked(self.evaluator.evaluate(job.request))
        except (Exception, SystemExit) as error:
            message = self.settings.failure(error, "evaluator")
            with lock:
                outcome.failures[job.trace.id] = message
                if isinstance(error, EvaluatorError) and error.fatal:
                    outcome.stopped = message
            return
        with lock:
            try:
                evaluation, candidate = scored.record(
                    reviewer, self._evaluation(job, verdict), job.evidence, self._public
                )
            except Exception as error:
                outcome.stopped = outcome.failures[job.trace.id] = describe(error)
                return
            outcome.evaluations.append(evaluation)
            outcome.candidates += [candidate] if candidate else []

    def _checked(self, verdict: Verdict) -> Verdict:
        answers = [
            evolve(answer, reason=one_line(self._safe(answer.reason), 600))
            for answer in rubric.complete(verdict.answers)
        ]
        return evolve(verdict, answers=tuple(answers), model=one_line(self._safe(verdict.model), 100))

    def _evaluation(self, job: Job, verdict: Verdict) -> Evaluation:
        trace, at = job.trace, now()
        return Evaluation(
            id="",
            project=job.project,
            trace_id=trace.id,
            trace_title=trace.title,
            harness=trace.harness,
            session_id=trace.info.session_id,
            cwd=trace.info.cwd,
            event_ids=tuple(event_id(trace.id, event.number) for event in job.request.projection.events),
            evaluator=self.label,
            rubric_version=rubric.VERSION,
            rubric_hash=rubric.HASH,
            questions=rubric.QUESTIONS,
            verdict=verdict,
            cost_usd=job.preview.cost_usd if verdict.usage.cost_usd is None else verdict.usage.cost_usd,
            fingerprint=job.fingerprint,
            created_at=at,
            updated_at=at,
        )
