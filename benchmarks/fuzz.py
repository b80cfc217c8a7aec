"""Fuzz the normalizers and the default redactors with atheris, one target at a time.

    uv pip install --target DIR atheris
    PYTHONPATH=DIR python benchmarks/fuzz.py [TARGET ...] [--seconds N] [--seed N] [--keep FOLDER]

A normalizer's input is a recipe for damaging one of its fixtures. These are findings: an exception other than
`BeaconError` or `OSError`, a bad record that costs more than its absence would, a hang, super-linear time and
a span out of range. Each kind is printed once, and the exit status is then 1. `--keep` saves their inputs, and
`TARGET --replay FILE` runs one again. Targets run with a throwaway home and a cleared environment.
"""

import argparse
import ast
import copy
import importlib
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parent.parent
HARNESSES = ("atif", "claude", "codex", "copilot", "cursor", "gemini", "opencode", "pi", "runtime_log")
ODD = [None, True, 0, -1, 2**70, 1e308, "", "x", "\0", "\ud800", [], [None], [[]], ["x"], [{}], {}, {"x": []}]
SLOW_SECONDS, HANG_SECONDS, PUMPED_SIZE = 0.15, 10, 40_000
# ATIF's tests build their trajectories, so there is no file to start from.
STEP = {
    "source": "agent",
    "timestamp": "2026-03-01T10:00:00Z",
    "model_name": "mock-model",
    "reasoning_content": "Test first",
    "message": [{"type": "text", "text": "Looking"}],
    "tool_calls": [
        {"tool_call_id": "a", "function_name": "bash", "arguments": {"command": ["bash", "-lc", "make"]}},
        {"tool_name": "edit", "arguments": {"keystrokes": '[edit] {"path": "a.py", "old_str": "a", "new_str": "b"}'}},
    ],
    "observation": {
        "results": [{"source_call_id": "a", "content": "no", "extra": {"exit_code": 1}}, {"content": "ok"}]
    },
}
STEPS = [{"source": "user", "message": "Mend it"}, STEP, {"source": "agent", "message": "Done"}]


class FindingError(Exception):
    """A broken promise that raises nothing by itself."""


def words(folder):
    """The code's own strings and the literal runs of its patterns: what its branches look for."""
    found = {" ", "\n", "\\", '"', "(", "[", "{", "<", "/", "a", "1", "é", "\ud800"}
    for path in folder.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and not node.value.endswith("."):
                runs = re.split(r"\\[a-zA-Z]|[\\()|?*+^$\[\]]", node.value)
                found.update(each for each in (node.value, *runs) if 0 < len(each) < 50)
    return sorted(found)


def slots(value):
    """Every `(container, key)` below `value`."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def unpacked(cell):
    with suppress(ValueError, TypeError):
        if isinstance(value := json.loads(cell), dict):
            return value
    return cell


def load(path):
    """A file's records and a function that writes records back."""
    content = path.read_bytes()
    if content.startswith(b"SQLite"):
        return load_rows(path)
    if path.suffix == ".jsonl":
        lines = [unpacked(line) for line in content.decode().splitlines()]
        return lines, lambda records: path.write_text("".join(json.dumps(each) + "\n" for each in records))
    if isinstance(document := unpacked(content), dict):
        return [document], lambda records: path.write_text("".join(map(json.dumps, records)))
    lines = content.decode().splitlines()
    return lines, lambda records: path.write_bytes("\n".join(map(str, records)).encode(errors="replace"))


def load_rows(path):
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = [{name: [*map(unpacked, row)]} for name in tables for row in database.execute(f'SELECT * FROM "{name}"')]

    def save(records):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            for name in tables:
                database.execute(f'DELETE FROM "{name}"')
            for record in records:
                # A row that SQLite refuses is one that no harness can have written.
                with suppress(sqlite3.Error, AttributeError, TypeError, ValueError, OverflowError):
                    ((name, row),) = record.items()
                    cells = [json.dumps(each) if isinstance(each, dict | list) else each for each in row]
                    database.execute(f'INSERT INTO "{name}" VALUES ({",".join("?" * len(cells))})', cells)

    return rows, save


def check_growth(run):
    """`run(size)` gives CPU seconds. Four times the size should take about four times as long."""
    if run(PUMPED_SIZE) > SLOW_SECONDS and run(PUMPED_SIZE) > 9 * run(PUMPED_SIZE // 4):
        raise FindingError("super-linear time")


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def phrase(data, vocabulary, most):
    count = data.ConsumeIntInRange(1, most)
    return "".join(data.PickValueInList(vocabulary) for _ in range(count))


class NormalizerTarget:
    def __init__(self, name, home):
        from recordings import lay

        plugin = ROOT / "plugins" / f"harness_{name}"
        package = plugin / f"beacon_harness_{name}"
        with atheris.instrument_imports(include=[package.name]):
            for module in sorted(package.glob("[a-z]*.py")):
                importlib.import_module(f"{package.name}.{module.stem}")
        (self.normalizer,) = sys.modules[package.name].beacon_normalizers()
        self.words, self.note = words(package), ""
        lay(plugin / "tests" / "fixtures", home)
        if name == "atif":
            (home / "run.json").write_text(json.dumps({"agent": {"version": "1"}, "steps": STEPS}))
        self.files = [each for each in sorted(home.rglob("*")) if each.is_file() and each.name != "expected.json"]
        sources = sorted({each.path for each in self.normalizer.sources(home) if hasattr(each, "stamp")})
        sources = [each for each in sources if each in self.files]
        # A side file is read through the source that lies nearest to it.
        self.source = {
            file: max(sources, key=lambda each: len(os.path.commonpath([each, file]))) for file in self.files
        }
        self.whole = {each: self.read(each) for each in sources}
        self.files += sources * (len(self.files) // len(sources))

    def read(self, location):
        """What the events say, without what depends on their neighbours."""
        from beacon_core import BeaconError, Event, Source

        found = set()
        with suppress(BeaconError, OSError):
            for source in [each for each in self.normalizer.sources(location) if isinstance(each, Source)]:
                with suppress(BeaconError, OSError):
                    for item in self.normalizer.read(source):
                        if isinstance(item, Event):
                            found.add((item.text, item.command, item.tool))
        return found

    def __call__(self, data):
        path = data.PickValueInList(self.files)
        content, (records, save) = path.read_bytes(), load(path)

        def read(changed):
            save(changed)
            return self.read(self.source[path])

        try:
            self.note = path.name
            if records and (damage := data.PickValueInList([self.spoil] * 2 + [self.mix, self.pump, None])):
                damage(data, records, read, self.whole[self.source[path]])
            else:
                start, cut = data.ConsumeIntInRange(0, len(content)), data.PickValueInList([0, 1, 64, len(content)])
                path.write_bytes(content[:start] + data.ConsumeBytes(256) + content[start + cut :])
                self.read(self.source[path])
        finally:
            path.write_bytes(content)

    def spoil(self, data, records, read, whole):
        """One field of one record gets another type, or goes missing."""
        if isinstance(records[0], str):
            return  # The lines of plain text are not independent records.
        holder = records
        if len(records) == 1 and isinstance(records[0], dict):
            holder = records[0].get("steps") or records[0].get("messages") or records
        number = data.ConsumeIntInRange(0, len(holder) - 1)
        container, key = data.PickValueInList([(holder, number), *slots(holder[number])])
        value = data.PickValueInList([..., *(each for each in ODD if type(each) is not type(container[key]))])
        self.note += f", record {number}: {key!r} = {value!r}"
        without = holder[:number] + holder[number + 1 :]
        if value is ...:
            del container[key]
        else:
            container[key] = value
        if len(found := read(records)) < len(whole):
            holder[:] = without
            if lost := (whole - found) & read(records):
                self.note += f", losing {len(lost)} of {len(whole)}"
                raise FindingError(f"a bad {key if isinstance(key, str) else 'element'} loses good records")

    def mix(self, data, records, read, whole):
        """Records and fields are reordered, repeated, dropped and swapped."""
        for _ in range(data.ConsumeIntInRange(1, 8)):
            everywhere = list(slots(records))
            places = everywhere if data.ConsumeBool() else [each for each in everywhere if each[0] is records]
            (container, key), (other, name) = data.PickValueInList(places), data.PickValueInList(places)
            choice = data.ConsumeIntInRange(0, 4)
            if choice == 0 and isinstance(container, list):
                container.insert(key, copy.deepcopy(other[name]))
            elif choice == 1 and len(container) > 1:
                del container[key]
            elif choice == 2:
                container[key], other[name] = copy.deepcopy(other[name]), copy.deepcopy(container[key])
            else:
                container[key] = (
                    phrase(data, self.words, 3) if choice == 3 else copy.deepcopy(data.PickValueInList(ODD))
                )
        read(records)

    def pump(self, data, records, read, whole):
        """A piece of a text is repeated until slow scanning shows."""
        if not (texts := [(each, key) for each, key in slots(records) if isinstance(each[key], str)]):
            return
        container, key = data.PickValueInList([each for each in texts if " " in each[0][each[1]]] or texts)
        text = container[key]
        head = text[: data.ConsumeIntInRange(0, len(text))] * data.ConsumeBool()
        piece = (data.ConsumeBool() and head[-data.ConsumeIntInRange(1, 40) :]) or phrase(data, self.words, 2)
        self.note += f": {key!r} = {head[:60]!r} + many of {piece!r}"

        def run(size):
            container[key] = head + piece * (size // len(piece)) + "!"
            return timed(read, records)

        check_growth(run)


class RedactorTarget:
    def __init__(self, home):
        with atheris.instrument_imports(include=["beacon_core"]):
            from beacon_core import Environment
            from beacon_core.builtin import redactor

            importlib.import_module("beacon_core.builtin.redactor.rulebook")
            importlib.import_module("beacon_core.builtin.redactor.scanner")
        from planted_secrets import planted

        self.redactors, self.note = list(redactor.beacon_redactors(Environment(home=home))), ""
        self.words = words(Path(redactor.__file__).parent)
        self.samples = [each.text for each in planted(1, 300)]
        self.samples += ["a.b@example.com", "a%40example.com", "h_10.0.0.7", "ip-10-0-0-5", "fd12:3456::1"] * 10

    def __call__(self, data):
        text = data.PickValueInList(self.samples)
        for _ in range(data.ConsumeIntInRange(0, 4)):
            start = data.ConsumeIntInRange(0, len(text))
            added = phrase(data, self.words, 3) if data.ConsumeBool() else data.ConsumeUnicode(6)
            text = text[:start] + added + text[start + data.PickValueInList([0, 1, 8, len(text)]) :]
        self.note = ascii(text)
        self.scan(text)
        start = data.ConsumeIntInRange(0, len(text))
        if data.ConsumeIntInRange(0, 63) == 1 and (piece := text[start : start + data.ConsumeIntInRange(1, 40)]):
            self.note = f"{text[:start]!a} + many of {piece!a}"
            check_growth(lambda size: timed(self.scan, text[:start] + piece * (size // len(piece))))

    def scan(self, text):
        for redactor in self.redactors:
            if not all(0 <= start < end <= len(text) for start, end in redactor.spans(text)):
                raise FindingError(f"a span of {redactor.name} is out of range")


def work(name, options):
    home, seen = Path.home(), set()
    target = RedactorTarget(home) if name == "redactors" else NormalizerTarget(name, home)

    def execute(data):
        try:
            target(atheris.FuzzedDataProvider(data))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            if (kind := str(error) if isinstance(error, FindingError) else place) not in seen:
                seen.add(kind)
                (options.keep / f"{name}-{len(seen)}").write_bytes(data)
                print(f"  {name}-{len(seen)}: {kind} ({target.note})", flush=True)

    if options.replay:
        target(atheris.FuzzedDataProvider(options.replay.read_bytes()))
        return
    # From an empty input, a short run would try little but the first choice of each list.
    corpus, generator = Path(tempfile.mkdtemp()), random.Random(options.seed)
    for number in range(100):
        (corpus / str(number)).write_bytes(generator.randbytes(96))
    flags = {"max_total_time": options.seconds, "timeout": HANG_SECONDS, "seed": options.seed, "print_final_stats": 1}
    flags |= {"artifact_prefix": f"{options.keep}/{name}-", "reduce_inputs": 0}
    atheris.Setup([sys.argv[0], str(corpus), *(f"-{flag}={value}" for flag, value in flags.items())], execute)
    atheris.Fuzz()


def supervise(name, options):
    """Whether a target is clean. It gets a process of its own, because libFuzzer ends the one it runs in."""
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder) / "home").mkdir()
        search = os.pathsep.join([str(ROOT / "tests"), *sys.path])
        command = [sys.executable, __file__, name, "--worker", f"--keep={options.keep or folder}"]
        command += [f"--seconds={options.seconds}", f"--seed={options.seed}"]
        command += [f"--replay={options.replay}"] if options.replay else []
        variables = {"HOME": str(home), "TMPDIR": folder, "PYTHONPATH": search, "PYTHONUTF8": "1"}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, errors="replace", check=False)
    executions = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    print(f"{name}: {int(executions[1]) if executions else 1:,} executions\n{done.stdout}", end="", flush=True)
    if done.returncode:
        print(done.stderr[-2000:])
    return not done.returncode and not done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=[*HARNESSES, "redactors"], help="default: %(default)s")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs of findings")
    parser.add_argument("--replay", type=Path, help="a kept input")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - {*HARNESSES, "redactors"}:
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    if options.worker:
        work(options.targets[0], options)
    else:
        sys.exit(False in [supervise(name, options) for name in options.targets])


if __name__ == "__main__":
    main()
