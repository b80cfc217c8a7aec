"""Which of the paths, tasks and identifiers that a text names a repository surely lacks. In doubt, nothing is said."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from attrs import field, frozen

from beacon_core.memory.repository import tasks
from beacon_core.memory.repository.citations import Citation, CitedCommand, CitedName, CitedPath, citations
from beacon_core.memory.repository.contents import Repository, is_code, is_inside, joined
from beacon_core.memory.repository.invocations import Invocation
from beacon_core.memory.repository.passages import passages
from beacon_core.model.memory import Lesson
from beacon_core.text.regex import lazy
from beacon_core.text.terms import terms

_LITERAL = lazy(r"[\w.][\w./+-]*")
_PLACEHOLDER = lazy(
    r"path/to|\.\.\.|(?<![A-Za-z])(?:X{2,}|N{2,}|YYYY|X\.Y)|(?:^|/)[A-Z][A-Z_]*/|(?<=[a-z])Name\b|\b(?:My|Your|Foo)[A-Z.]"
    r"|(?i:(?<![a-z])(?:foo|bar|baz|my|your|some|something|specific|xxx|xyz|example|name|filename)(?![a-z]))"
)
_TASK_PLACEHOLDER = lazy(r"[A-Z_]+|.|targets?|task|script|recipe|command|cmd|sure")
_UNTRACKED = lazy(
    r"(?:^|/)(?:\.git|node_modules|\.?venv|dist|build|target|out|coverage|te?mp|vendor|__pycache__|\.env[^/]*)(?:/|$)"
    r"|generated|[._]gen[./]|\.local\b|\.override\.|\.(?:log|lock|db)$"
)
_HOST = lazy(r"[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/")
_EXTENSION = lazy(r".*\.[a-z][a-z0-9]{0,5}")
_TEMPLATES = (".example", ".sample", ".template", ".tmpl", ".dist", ".in", ".j2")
_TWINS = ({".yml", ".yaml"}, {".js", ".mjs", ".cjs", ".ts", ".mts"}, {".json", ".jsonc"}, {".md", ".rst", ".mdx"})
_DATA = (".json", ".jsonl", ".txt", ".csv", ".xml", ".html")
_SETTINGS = (".jsonc", ".yml", ".yaml", ".toml", ".ini", ".cfg")
_MAKEFILE_SOURCES = ("CMakeLists.txt", "configure", "configure.ac", "Makefile.am", "Makefile.in", "Makefile.PL")


@frozen
class Absence:
    kind: Literal["path", "task", "identifier"]
    name: str
    """As the text spells it. For a task, its name without the runner's."""
    problem: str
    """A sentence without a full stop, such as "the make target `seed` does not exist"."""
    cited: Citation = field(eq=False, repr=False)


def absent(text: str, repository: Repository) -> list[Absence]:
    """Return what a Markdown text names and the repository lacks, each once, in the order of its lines."""
    found = Lookup(repository).absences(list(citations(list(passages(text)))))
    return list(dict.fromkeys(sorted(found, key=lambda each: each.cited.line)))


def lesson_text(lesson: Lesson) -> str:
    """Return all of a lesson's words as one Markdown text, in which each field is a paragraph of its own."""
    return "\n\n".join((lesson.title, lesson.applicability, lesson.short, lesson.body))


def lacking(lesson: Lesson, repository: Repository) -> list[str]:
    """Return a sentence for each thing that the lesson names and the repository lacks."""
    return [each.problem for each in absent(lesson_text(lesson), repository)]


class Lookup:
    """Looks up what one text cites. `homes` are the folder that it is in, and the one that it is about."""

    def __init__(self, repository: Repository, homes: Sequence[str] = ()) -> None:
        self.repository = repository
        self._homes = tuple(dict.fromkeys((*homes, "")))

    def absences(self, citations: Sequence[Citation]) -> Iterator[Absence]:
        yield from self._paths([each for each in citations if isinstance(each, CitedPath)])
        for each in citations:
            if isinstance(each, CitedCommand) and not (each.intent.warns or each.intent.supposes):
                yield from self._tasks(each)
        yield from self._identifiers(citations)

    def places(self, cited: CitedPath) -> list[str]:
        """Return every path from the root that a citation may mean."""
        names = [cited.subject.lstrip("/") if cited.form == "link" else cited.subject]
        if cited.form == "branch":
            names.append(cited.subject.partition("/")[2])  # A tree often starts at the repository's own name.
        return list(dict.fromkeys(joined(base, name) for name in names for base in self.bases(cited)))

    def is_there(self, cited: CitedPath) -> bool:
        repository, name = self.repository, joined("", cited.subject)
        tail = re.sub(r"^(?:\.\./)+", "", name)
        if any(map(repository.has, self.places(cited))) or repository.ending(tail):
            return True
        if cited.form == "branch" and not repository.ending(name.partition("/")[0]):
            return "/" in name and bool(repository.ending(name.partition("/")[2]))
        # A module is named without its extension, and `pkg/file.Symbol` with something else.
        is_file = posixpath.splitext(name)[1] in repository.extensions - {""} or self._with_other_extension(name)
        return not is_file and not cited.subject.endswith("/") and bool(repository.namesakes(tail))

    def bases(self, cited: Citation) -> list[str]:
        near = (joined(home, each) for each in cited.near for home in self._homes)
        return [*self._homes, *(each for each in near if each in self.repository.folders)]

    def _paths(self, cited: Sequence[CitedPath]) -> Iterator[Absence]:
        literal = [each for each in cited if _is_literal(each)]
        absent = [each for each in literal if not self.is_there(each)]
        listed, missing = Counter(each.group for each in literal), Counter(each.group for each in absent)
        gone: set[tuple[int, str]] = set()
        for each in absent:
            name = joined("", each.subject)
            below_gone = any((each.group, str(parent)) in gone for parent in PurePosixPath(name).parents)
            if each.form == "branch":
                gone.add((each.group, name))
            # A listing of which most is missing shows some other place.
            vouched = bool(each.group) and 2 * missing[each.group] < listed[each.group]
            if not below_gone and not self._is_excused(each) and self._is_ours(each, vouched):
                problem = f"`{each.subject}` does not exist"
                if twin := self._with_other_extension(name):
                    problem += f"; there is `{twin}`"
                yield Absence("path", each.written or each.subject, problem, each)

    def _is_excused(self, cited: CitedPath) -> bool:
        repository, intent, name = self.repository, cited.intent, joined("", cited.subject)
        is_followed = cited.form in ("link", "run")
        if intent.warns or intent.supposes or (intent.is_made and not is_followed):
            return True
        if _PLACEHOLDER.search(cited.subject) or _UNTRACKED.search(name):
            return True
        start, extension = posixpath.splitext(name)
        if any(repository.ending(each) for end in _TEMPLATES for each in (name + end, start + end + extension)):
            return True
        places = self.places(cited)
        if not is_inside(places[0]):
            return True
        if not any(map(self._has_start, places)):
            places += [joined(folder, name) for folder in repository.holding([".gitignore"])]
        return any(repository.may_lack(each) for each in places if is_inside(each))

    def _is_ours(self, cited: CitedPath, vouched: bool) -> bool:
        """Whether it is surely meant as a path in this repository."""
        repository, name = self.repository, joined("", cited.subject)
        first, extension = name.partition("/")[0], posixpath.splitext(name)[1]
        is_folder, is_file = cited.subject.endswith("/"), bool(_EXTENSION.fullmatch(name))
        anchored = "/" in name and any(joined(base, first) in repository.folders for base in self.bases(cited))
        if cited.form in ("link", "run"):
            return anchored or is_file or (is_folder and cited.form == "run")
        if cited.form == "branch":
            return vouched and (is_file or is_folder)
        if cited.form == "argument":  # One test's file is nearly always an example.
            return anchored and (is_folder or extension == ".txt")
        if cited.form == "word":
            return anchored and extension in repository.extensions - {""}
        if anchored:
            return is_file or is_folder or vouched or cited.subject.count("/") > 1
        return self._is_ours_without_anchor(cited, vouched)

    def _is_ours_without_anchor(self, cited: CitedPath, vouched: bool) -> bool:
        """Whether a name that starts at none of the repository's folders is still meant as one of its paths."""
        name = joined("", cited.subject)
        extension, is_file = posixpath.splitext(name)[1], bool(_EXTENSION.fullmatch(name))
        if _HOST.match(name):
            return False
        if cited.subject.endswith("/"):
            return vouched
        if "/" in name:
            return is_file and (vouched or cited.intent.directs)
        # A bare name may as well be a method, a product, or a file that the program reads when it runs.
        is_source = is_file and extension in self.repository.extensions - {""} and extension not in _DATA
        return bool(self._with_other_extension(name) and name.startswith(".")) or (
            is_source and (vouched or cited.intent.directs)
        )

    def _has_start(self, path: str) -> bool:
        return "/" in path and path.partition("/")[0] in self.repository.folders

    def _with_other_extension(self, name: str) -> str:
        start, extension = posixpath.splitext(name)
        others = sorted(other for family in _TWINS if extension in family for other in family - {extension})
        return next((path for other in others for path in self.repository.ending(start + other)), "")

    def _tasks(self, cited: CitedCommand) -> Iterator[Absence]:
        if not (asked := cited.invocation) or not asked.certain:
            return
        # In a block that names no language, a sentence may start with "make" or "just".
        if not all(map(terms, asked.names)) or _TASK_PLACEHOLDER.fullmatch(asked.names[0]):
            return
        if (folders := self.task_folders(cited, asked)) is None:
            return
        defined = [self.repository.defined(asked.kind, folder) for folder in folders]
        if not any(each.names for each in defined) and not self._needs_a_file(asked.kind):
            return
        for name in asked.names:
            if self._must_be_defined(asked.kind, name) and not any(each.may_have(name) for each in defined):
                where = f" in {place}" if (place := asked.package or joined("", asked.folder)) else ""
                problem = f"the {tasks.RUNNERS[asked.kind].noun} `{name}` does not exist{where}"
                yield Absence("task", name, problem, cited)

    def _must_be_defined(self, kind: str, name: str) -> bool:
        """Whether a task's name is neither a placeholder nor a file that make can build by its own rules."""
        if not re.fullmatch(r"\w[\w:-]*", name) or _PLACEHOLDER.search(name):
            return False
        return kind != "make" or name in ("test", "docs") or not self.repository.namesakes(name)

    def _identifiers(self, cited: Sequence[Citation]) -> Iterator[Absence]:
        for each in cited:
            if not isinstance(each, CitedName) or each.intent.warns or each.intent.supposes:
                continue
            is_error = each.word.endswith(("Error", "Exception", "Warning"))  # What a run printed.
            if is_error or _PLACEHOLDER.search(each.subject) or self.repository.namesakes(each.word):
                continue
            if self._is_our_code(each) and not self.repository.has_word(each.word):
                yield Absence("identifier", each.subject, f"`{each.subject}` is nowhere in the code", each)

    def _is_our_code(self, cited: CitedName) -> bool:
        """Whether it is surely meant as this repository's own, and not a library's or a tool's."""
        repository, owners = self.repository, re.findall(r"\w+", cited.subject)[:-1]
        if owners:
            return any(map(_is_source, repository.namesakes(owners[-1])))
        return cited.is_call or any(_is_source(path) for each in cited.beside for path in repository.ending(each))

    def task_folders(self, cited: CitedCommand, asked: Invocation) -> list[str] | None:
        """Return where a task may be defined: anywhere, unless the command says. None if that place is unknown."""
        repository = self.repository
        if asked.package:
            return repository.workspaces(asked.package) or None
        if not joined("", asked.folder):
            return sorted({"", *repository.holding(tasks.RUNNERS[asked.kind].files)})
        named = {joined(base, asked.folder) for base in self.bases(cited)} & repository.folders
        above = (joined("", str(parent)) for each in named for parent in PurePosixPath(each).parents)
        return sorted({*named, *(() if asked.kind == "make" else above)}) or None

    def _needs_a_file(self, kind: str) -> bool:
        """Whether this runner fails when the repository has no file for it. Others have a user's own tasks too."""
        if kind == "make":
            return not self.repository.holding(_MAKEFILE_SOURCES) and not self.repository.may_lack("Makefile")
        return kind in ("script", "just")


def _is_source(path: str) -> bool:
    """Whether it is a file of code. What a text names beside a file of settings is often a key that could be set."""
    return is_code(path) and posixpath.splitext(path)[1] not in ("", *_DATA, *_SETTINGS)


def _is_literal(cited: CitedPath) -> bool:
    return bool(_LITERAL.fullmatch(cited.subject.lstrip("/") if cited.form == "link" else cited.subject))
