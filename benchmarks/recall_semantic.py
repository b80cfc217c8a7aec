"""The semantic ranker's row for the table of recall.py. It needs the model: `beacon memory semantic download`."""

import sys
import tempfile
from pathlib import Path

from beacon_recall_semantic import locations
from beacon_recall_semantic.ranker import SemanticRanker
from recall import ranked, row

from beacon_core import BeaconError, Environment


def main() -> None:
    current = Environment.current()
    model = locations.chosen_folder(current) or locations.download_folder(current)
    if not locations.model_files(model):
        raise BeaconError(f"no model in {model}; run `beacon memory semantic download`, or set {locations.VARIABLE}")
    # The fictional lessons' vectors stay out of the user's cache.
    with tempfile.TemporaryDirectory() as home:
        ranker = SemanticRanker(Environment(home=Path(home), variables={locations.VARIABLE: str(model)}))
        print(row("Beacon with the semantic extra", ranked(ranker.rank)))


if __name__ == "__main__":
    try:
        main()
    except BeaconError as error:
        sys.exit(f"error: {error}")
