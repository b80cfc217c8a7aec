"""People who share lessons through git, and the files that they write."""

from support import Session, ask, git, remember, repository, run


def lesson_file(root, name="mine.md", title="Mine", body="Text", **keys):
    (path := root / ".agents/memory" / name).parent.mkdir(parents=True, exist_ok=True)
    header = "".join(f"{key}: {value}\n" for key, value in {"kind": "gotcha", "title": title, **keys}.items())
    path.write_text(f"---\n{header}---\n{body}\n", encoding="utf-8")
    return path


def in_tags(text):
    """Spelt in Unicode tag characters, which a model reads and a terminal does not draw."""
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


class Person:
    """A clone and a HOME of their own."""

    def __init__(self, folder, origin, monkeypatch):
        self.home, self.clone, self._monkeypatch = folder, folder / "shop", monkeypatch
        folder.mkdir()
        git(folder, "clone", origin, "shop")

    def __call__(self, *arguments, **options):
        self.sits_down()
        return ask("memory", *arguments, **options)

    def reads(self, *arguments, **options):
        """What a command prints without --json, warnings included."""
        self.sits_down()
        return run("memory", *arguments, **options).output

    def titles(self):
        return sorted(each["title"] for each in self("list"))

    def sits_down(self):
        self._monkeypatch.setenv("HOME", str(self.home))
        self._monkeypatch.chdir(self.clone)

    def learns(self, *lesson):
        self.sits_down()
        return remember(Session(self.clone), *lesson)

    def sends(self, other):
        self("export")
        git(self.clone, "add", "-A")
        git(self.clone, "commit", "-m", "Share")
        git(other.clone, "pull", self.clone, "main")

    @property
    def files(self):
        return sorted(self.clone.glob(".agents/memory/*"))


def three(home, monkeypatch):
    origin = repository("origin")
    (origin / "scripts").mkdir()
    (origin / "scripts/seed.sh").write_text("")
    git(origin, "add", "-A")
    git(origin, "commit", "-m", "Seed")
    return [Person(home / name, origin, monkeypatch) for name in ("ana", "ben", "ci")]
