"""Running the real CLI with a throwaway HOME and a cleared environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

BEACON = [sys.executable, "-m", "beacon_core"]


def shared(name: str) -> Path:
    if not (folder := os.environ.get("BEACON_SHARED_DIR")):
        sys.exit(f"Set BEACON_SHARED_DIR to the folder that holds {name}/.")
    return Path(folder) / name


def variables(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "USERPROFILE": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def ask(home: Path, *arguments: object) -> dict:
    command = [*BEACON, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, env=variables(home), cwd=home, stdout=subprocess.PIPE, check=True).stdout)
