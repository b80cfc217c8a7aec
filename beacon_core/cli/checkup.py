"""What `beacon doctor` looks at, and what it counts as a problem."""

from attrs import Factory, define, frozen

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.patterns import recurring
from beacon_core.memory.team import changes, standing
from beacon_core.model.memory import Candidate
from beacon_core.registry import Plugin
from beacon_core.system import catalogue
from beacon_core.system.database import DamagedError, UnwritableError
from beacon_core.traces.report import HarnessReport
from beacon_core.traces.sync import Progress, harness_report


@frozen(kw_only=True)
class MissingPlugin:
    harness: str
    hint: str
    urgent: bool
    """It is installed and does not work, or there is no other. Otherwise the person may simply not use it."""


@define
class Checkup:
    plugins: list[Plugin]
    harnesses: list[HarnessReport] = Factory(list)
    missing_plugins: list[MissingPlugin] = Factory(list)
    memories: int = 0
    pending_candidates: int = 0
    shared: standing.Waiting = standing.Waiting()
    outdated: int = 0
    """Lessons that are served as stale, because of their shared files."""
    problems: list[str] = Factory(list)


def examine(beacon: Beacon, *, sync: bool, progress: Progress | None) -> Checkup:
    """Look at plugins, history and memory. Damage to the index is raised, so that it is salvaged at once."""
    checkup = Checkup(beacon.registry.load_all())
    checkup.problems += [f"plugin {each.name}: {error}" for each in checkup.plugins for error in each.errors]
    try:
        _examine_history(beacon, checkup, sync, progress)
    except DamagedError:
        raise
    except BeaconError as error:
        checkup.problems.append(str(error))
    checkup.problems += [report.warning for report in checkup.harnesses if report.warning]
    checkup.missing_plugins = _missing_plugins(beacon, checkup.plugins)
    try:
        _examine_memory(beacon, checkup)
        if not checkup.problems:  # Mining needs both databases and the redactors.
            checkup.problems += _miner_failures(beacon)
    except BeaconError as error:
        checkup.problems.append(str(error))
    return checkup


def _examine_history(beacon: Beacon, checkup: Checkup, sync: bool, progress: Progress | None) -> None:
    with beacon.index() as index:
        index.check()
    if sync and beacon.normalizers():
        try:
            checkup.harnesses = beacon.sync(progress=progress)
            return
        except UnwritableError as error:
            checkup.problems.append(str(error))
    with beacon.index() as index:
        checkup.harnesses = [harness_report(each, beacon.environment, index) for each in beacon.normalizers().values()]


def _examine_memory(beacon: Beacon, checkup: Checkup) -> None:
    with beacon.store() as store:
        store.check()
        checkup.memories = len(store.live_memories())
        checkup.pending_candidates = sum(each.state == "candidate" for each in store.all(Candidate))
        sharing = standing.Sharing(beacon, store, beacon.scope(beacon.project_at(None), store), beacon.tree_at(None))
        checkup.shared = sharing.waiting()
        checkup.problems += sharing.overlay.problems
        reasons = sharing.all_outdated().values()
        checkup.outdated = len(reasons)
        # A branch that is older than a lesson lacks its file, and nothing is wrong with that.
        if any(reason != changes.ELSEWHERE for reason in reasons):
            checkup.problems.append(standing.outdated_note(len(reasons)))


def _miner_failures(beacon: Beacon) -> list[str]:
    with beacon.index() as index, beacon.store() as store:
        mined = recurring.mine(beacon, index, store, None)
    return list(dict.fromkeys(failure for each in mined for failure in each.failures))


def _missing_plugins(beacon: Beacon, plugins: list[Plugin]) -> list[MissingPlugin]:
    installed, normalizers = {each.name: each for each in plugins}, beacon.normalizers()
    return [
        MissingPlugin(
            harness=harness, hint=_hint(name, installed.get(name)), urgent=name in installed or not normalizers
        )
        for harness, name in catalogue.HARNESSES.items()
        if harness not in normalizers
    ]


def _hint(name: str, plugin: Plugin | None) -> str:
    if plugin is None:
        return catalogue.install_hint(name)
    return f"{plugin.distribution} is " + ("in BEACON_DISABLE_PLUGINS" if plugin.disabled else "broken")
