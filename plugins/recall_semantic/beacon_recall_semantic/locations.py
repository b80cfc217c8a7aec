"""Where the model and the vectors are kept."""

from pathlib import Path

from beacon_core import BeaconError, Environment

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"
VARIABLE = "BEACON_SEMANTIC_MODEL"
_WEIGHT_NAMES = ("model_quantized.onnx", WEIGHTS, "model.onnx", "onnx/model.onnx")


def download_folder(environment: Environment) -> Path:
    return environment.beacon_home / "semantic" / "model"


def vector_folder(environment: Environment) -> Path:
    return environment.beacon_home / "semantic" / "vectors"


def chosen_folder(environment: Environment) -> Path | None:
    """The user's own model folder, when one is set."""
    if folder := environment.path(VARIABLE):
        return folder
    value = environment.config("semantic").get("model", "")
    if not isinstance(value, str):
        raise BeaconError(f"{environment.config_path}: `model` in [semantic] must be a folder's path; put it in quotes")
    if value == "~" or value.startswith(("~/", "~\\")):
        return environment.home / value[2:]
    return environment.beacon_home / value if value else None


def model_files(folder: Path) -> tuple[Path, Path] | None:
    """The weights and the tokenizer, if the folder has both."""
    weights = next((folder / name for name in _WEIGHT_NAMES if (folder / name).is_file()), None)
    return (weights, folder / TOKENIZER) if weights and (folder / TOKENIZER).is_file() else None


def make_private(folder: Path) -> None:
    """Create a folder and its missing parents, each for its owner only."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
