"""Comparing a failed command with a later one: is it the same job, and what was done differently?"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from attrs import evolve, frozen

from beacon_core.learning import toolchains
from beacon_core.learning.symptoms import Symptom
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps

_RUNNER = lazy(
    r"(?:(?:uv|poetry|pipenv|pdm|hatch|conda|go|cargo) run|(?:mise|bundle|pnpm|npm|yarn|asdf|nvm|direnv"
    r"|docker compose) "
    r"(?:exec|x|dlx)(?: \S+)*? --|(?:bundle|pnpm|npm|yarn) (?:exec|dlx)|npx|bunx|uvx|xvfb-run(?: -a)?"
    r"|\S*python[\d.]* -m) "
)
_SET_UP = lazy(
    r"\b(?:install|add|sync|ci|tidy|download|vendor|generate|gen|codegen|migrate|seed|trust|allow|activate"
    r"|source|export"
    r"|unset|login|up|start|init|setup|bootstrap|configure|config|build|rebuild|clean|prune|chmod|chown|use|submodule"
    r"|update|upgrade|restore|venv|lock|kill|pkill|ln)\b|\.env\b|\.lock\b|cache|node_modules"
)
_HOUSEKEEPING = lazy(
    r"git (?:-C \S+ )?(?:add|commit|push|pull|fetch|stash|checkout|switch|restore|branch|merge|rebase|reset"
    r"|remote|worktree)\b"
    r"|gh |mkdir |touch |mv |mktemp|curl (?!.* -[a-zA-Z]*[oO])|ping |dig |nslookup |nc |ss |netstat |journalctl"
    r"|(?:docker|podman|kubectl|systemctl)(?:[ -]compose)?(?: -\S+ \S+)* "
    r"(?:logs|ps|images|inspect|get|describe|status)\b"
)
_NO_CURE = lazy(r"^(?:rm|cp|sed|perl) |/tmp/| -[ce]? |test|lint|check|fmt|format|prettier|black|ruff|eslint")
_BUILD_FILE = lazy(
    r"(?:^|[/\\])(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|Dockerfile[\w.-]*|Gemfile|CMakeLists\.txt|go\.(?:mod|work)|pom\.xml"
    r"|package\.json|setup\.py|conftest\.py|requirements[\w.-]*\.txt|[\w.-]*(?:config|settings)[\w.-]*\.(?:json|ya?ml)"
    r"|[\w.-]+\.config\.[cm]?[jt]s|[\w.-]*compose[\w.-]*\.ya?ml|[\w.-]+\.(?:toml|ini|cfg|gradle|kts|mk|csproj|properties|tfvars)"
    r"|\.env[\w.]*|\.\w+rc(?:\.\w+)?|\.[\w-]+-versions?|\.[\w-]+\.ya?ml)$"
)
_UNREACHABLE = lazy(r"refused|(?:to|not|n't) connect", re.I)
_BUILT = lazy(r"\b(?:dist|build|static|assets|manifest|target)\b")
_ALIKE = ({"npm", "pnpm"}, {"gradle", "gradlew"}, {"mvn", "mvnw"})
_DOCUMENT = lazy(r"\.(?:md|rst|txt|adoc)$")


@frozen(kw_only=True)
class Change:
    """What differs between a failure and the pass after it."""

    before: Step
    after: Step
    variables: tuple[str, ...] = ()
    runner: bool = False
    """Another program, or the same one through a launcher."""
    folder: str = ""
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    quoted: tuple[str, ...] = ()
    reworded: bool = False
    """An argument that the error is about was replaced."""
    set_up: tuple[Step, ...] = ()
    build_files: tuple[Event, ...] = ()
    source_edits: int = 0

    @property
    def invocation(self) -> bool:
        return bool(
            self.variables or self.runner or self.folder or self.added or self.removed or self.quoted or self.reworded
        )


def bare(word: str) -> str:
    return word.strip("'\"")


def is_build_file(path: str) -> bool:
    return bool(_BUILD_FILE.search(path))


def core_words(step: Step) -> list[str]:
    """The command without its launcher, and its program without a folder or version."""
    text = " ".join(step.words[:8]) + " "
    launcher = _RUNNER.match(text)
    words = [bare(word) for word in step.words[len(launcher[0].split()) if launcher else 0 :]] or list(step.words)
    return [re.sub(r"(?<=[a-z])[\d.]+$", "", words[0].rpartition("/")[2]), *words[1:]]


def head(step: Step) -> str:
    """The program and its subcommands, such as `go test`."""
    words = core_words(step)
    if words[0] == "git" and words[1:2] == ["-C"]:
        del words[1:3]
    elif words[1:2] and words[1].startswith("+"):
        del words[1]  # A toolchain, as in `cargo +nightly build`.
    elif toolchains.starts_with_selector(words):
        words[1:] = [word for word in words[3:] if not word.startswith("-")]
    names = words[:1]
    for word in words[1:3]:
        if not re.fullmatch(r"[a-z][a-z:_-]*", word):
            break
        names.append(word)
    return " ".join(names)


def failed_step(command: str, symptom: Symptom) -> Step | None:
    """The step that the error names, or else the likeliest one."""
    parts = [step for step in steps(command) if step.words and not step.writes.endswith((".py", ".js", ".sh"))]
    line = symptom.line.lower()
    said = set(re.findall(r"[\w/.-]+", line))
    named = [step for step in parts if said & {step.program.lower(), *step.wrappers[:1]}]
    working = [step for step in parts if not step.looks]

    def mentions(step: Step) -> int:
        return sum(len(word) > 2 and bare(word).lower() in line for word in step.words)

    if named and (symptom.cause == "tool" or line.startswith(named[0].program.lower())):
        return max(reversed(named), key=mentions)
    return max(reversed(working or parts), key=mentions, default=None)


def same_job(failed: Step, command: str, symptom: Symptom) -> Step | None:
    """The step of `command` that does what `failed` tried to."""
    wanted = core_words(failed)
    best, best_score = None, 0.0
    for step in steps(command):
        if not step.words or step.words[-1] in ("--help", "-h") or (step.looks and not failed.looks):
            continue
        if toolchains.other_package(failed, step) or toolchains.bypasses(failed, step):
            continue
        words = core_words(step)
        score = _overlap(wanted, words)
        if head(step) == head(failed):
            # When the error blames one argument, the rest of the command may change with it.
            blamed = symptom.cause in ("usage", "environment") and _blamed(wanted[1:], words, symptom)
            enough = score >= (0.25 if blamed else 0.4)
        elif words[0] == wanted[0]:
            # Another subcommand, only if the error was about that.
            gone = [word for word in head(failed).split()[1:] if word not in words]
            enough = symptom.cause in ("usage", "tool") and any(word in symptom.line for word in gone) and score >= 0.3
        elif toolchains.other_language(failed, step):
            enough = False
        else:
            rest = _overlap(wanted[1:], words[1:])
            enough = (
                symptom.cause not in ("code", "path") and rest >= (1 if symptom.cause == "other" else 0.6)
            ) or _inside(wanted, words)
        if enough and score + 0.01 > best_score:
            best, best_score = step, score + 0.01
    return best


def elsewhere(failure: Event, before: Step, passed: Event, after: Step, symptom: Symptom) -> bool:
    """Whether the pass is that of another package, as against the same job from the right folder."""
    if symptom.cause in ("usage", "path"):
        return False
    old, new = _folder(failure, steps(failure.command), before), _folder(passed, steps(passed.command), after)
    if new == failure.cwd or old.rstrip("/").rpartition("/")[2] == new.rstrip("/").rpartition("/")[2]:
        return False
    return symptom.cause in ("environment", "code") or (old != failure.cwd and new != passed.cwd)


def compare(
    failure: Event, before: Step, passed: Event, after: Step, between: Sequence[Event], symptom: Symptom
) -> Change:
    old, new = core_words(before), core_words(after)
    old_steps, new_steps = steps(failure.command), steps(passed.command)
    prelude = [
        step for step in new_steps[: new_steps.index(after)] if not any(step.words == s.words for s in old_steps)
    ]
    earlier = [s for e in between if e.type == "command" and e.status == "ok" for s in steps(e.command)]
    edits = [event for event in between if event.type == "file" and event.status not in ("failed", "denied")]
    gone = [word for word in old[1:] if word not in new]
    fresh = [word for word in new[1:] if word not in old]
    typo = len(gone) == len(fresh) == 1 and _is_typo(gone[0], fresh[0])
    launchers = [step.words[: len(step.words) - len(words) + 1] for step, words in ((before, old), (after, new))]
    folders = [_folder(failure, old_steps, before), _folder(passed, new_steps, after)]
    named = any(word in symptom.line for word in gone) or not symptom.line.strip() or "404" in symptom.line
    asked = symptom.cause == "usage" and not gone and "specify" in symptom.line.lower()
    lost = [word for word in before.wrappers[:1] if word not in after.wrappers and word in symptom.line]
    gained = set(after.wrappers) - set(before.wrappers)
    change = Change(
        before=before,
        after=after,
        variables=tuple(v for v in after.variables if v not in before.variables and not toolchains.is_idle_variable(v)),
        runner=(launchers[0] != launchers[1] and not _is_typo(old[0], new[0])) or bool(lost) or "sudo" in gained,
        folder=folders[1] if folders[1] != folders[0] else "",
        added=() if typo else tuple(word for word in fresh if _is_flag(word, new[0]) or asked),
        removed=() if typo else tuple(word for word in gone if _is_flag(word, old[0])),
        quoted=tuple(bare(word) for word in after.words if word != bare(word) and bare(word) in before.words),
        reworded=bool(gone and fresh) and not typo and symptom.cause == "usage" and (named or "quot" in symptom.line),
        build_files=tuple(event for event in edits if is_build_file(event.path)),
        source_edits=sum(not is_build_file(e.path) and not _DOCUMENT.search(e.path) for e in edits)
        + sum(step.program in ("sed", "perl", "patch") and not step.looks for step in earlier)
        + sum(bool(step.writes) and step.looks for step in (*earlier, *prelude)),
    )
    # Dropping a flag that the error is not about only runs something else.
    blamed = tuple(
        w for w in change.removed if re.search(rf"\b{re.escape(w.strip('-').partition('=')[0])}\b", symptom.line)
    )
    change = evolve(change, removed=blamed or (change.removed if symptom.cause == "usage" else ()))
    return evolve(change, set_up=_set_up([*earlier, *prelude], before, failure.output, not change.invocation))


def _set_up(candidates: list[Step], failed: Step, error: str, same_invocation: bool) -> tuple[Step, ...]:
    """The steps that prepared the machine or the checkout, not those that tried the job again."""
    texts = {
        text: step
        for step in candidates
        if step.words and not step.looks and not step.piped and _could_cure(step, failed, error)
        if not _HOUSEKEEPING.match(text := " ".join(step.words))
    }
    advised = [step for step in texts.values() if " " in head(step) and head(step) in error]
    usual = [step for text, step in texts.items() if _SET_UP.search(" ".join(step.words[:4])) and "/tmp/" not in text]
    if not same_invocation:
        # The new invocation is the likelier cure, unless it needed something installed.
        return tuple((advised or [step for step in usual if {"install", "venv"} & set(step.words)])[-2:])
    only = [step for text, step in texts.items() if len(texts) == 1 and not _NO_CURE.search(text)]
    return tuple((advised or usual or only)[-2:])


def _could_cure(step: Step, failed: Step, error: str) -> bool:
    if head(step) == head(failed) and not toolchains.other_package(step, failed):
        return False
    if step.program == "export":
        return not toolchains.bypasses(failed, step) and not all(map(toolchains.is_idle_variable, step.words[1:]))
    if "build" in step.words[:4] and "up" not in step.words:
        # A build starts no server, and helps another language only through the files that it writes.
        return not _UNREACHABLE.search(error) and (
            not toolchains.other_language(step, failed) or bool(_BUILT.search(error))
        )
    return True


def _blamed(old: Sequence[str], new: Sequence[str], symptom: Symptom) -> bool:
    said = set(re.findall(r"[\w./-]+", symptom.line))
    return any(word.partition("=")[0] in said for word in old if word not in new)


def _folder(event: Event, parts: Sequence[Step], step: Step) -> str:
    moves = [bare(each.words[1]) for each in parts[: parts.index(step)] if each.program == "cd" and each.words[1:]]
    return moves[-1] if moves else event.cwd


def _is_flag(word: str, program: str) -> bool:
    dashed = word.startswith("-") and bool(word.strip("-")) and " " not in word
    return toolchains.is_setting(word) or (dashed and not toolchains.is_idle_flag(word, program))


def _is_typo(one: str, other: str) -> bool:
    if one == other or min(len(one), len(other)) < 3 or {one, other} in _ALIKE:
        return False
    matcher = SequenceMatcher(None, one[:200], other[:200])
    differing = max(len(one), len(other)) - sum(block.size for block in matcher.get_matching_blocks())
    return sorted(one) == sorted(other) or differing <= (1 if len(one) < 8 else 2)


def _overlap(one: Sequence[str], other: Sequence[str]) -> float:
    left, right = ({part for word in words for part in re.split(r"[\s/=]+", word) if part} for words in (one, other))
    return 2 * len(left & right) / (len(left) + len(right)) if left and right else 0.0


def _inside(wanted: Sequence[str], words: Sequence[str]) -> bool:
    """Whether an unknown launcher was put in front."""
    return len(words) > len(wanted) > 0 and list(words[-len(wanted) :]) == list(wanted)
