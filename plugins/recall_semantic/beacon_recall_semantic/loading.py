"""Opening the model that the settings name. Nothing heavy is imported until there is one."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from beacon_core import BeaconError, Environment
from beacon_recall_semantic import locations

if TYPE_CHECKING:
    from beacon_recall_semantic.encoder import Encoder


def load_encoder(environment: Environment) -> "Encoder":
    chosen = locations.chosen_folder(environment)
    folder = chosen or locations.download_folder(environment)
    remedy = (
        f"correct {locations.VARIABLE}, or `model` under [semantic] in {environment.config_path}"
        if chosen
        else "run `beacon memory semantic download`"
    )
    files = locations.model_files(folder)
    if files is None:
        cause = f"{folder} lacks model.onnx or {locations.TOKENIZER}" if chosen else "the model is not downloaded"
        raise BeaconError(f"{cause}; {remedy}")
    try:
        return _open(*files, tuple((each.stat().st_mtime_ns, each.stat().st_size) for each in files))
    except BeaconError as error:
        raise BeaconError(f"the model in {folder} does not work ({error}); {remedy}") from error


@lru_cache(1)
def _open(weights: Path, tokenizer: Path, stamp: object) -> "Encoder":
    """A server keeps its model until `stamp` changes."""
    from beacon_recall_semantic.encoder import Encoder

    return Encoder(weights, tokenizer)
