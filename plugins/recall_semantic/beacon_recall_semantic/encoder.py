"""From text to a unit vector, with an ONNX sentence model."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from beacon_core import BeaconError

Vector = NDArray[np.float32]
_MAX_TOKENS = 256


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        """Raises `BeaconError`, with the cause alone, unless the files can encode a text."""
        try:
            graph, vocabulary = weights.read_bytes(), tokenizer.read_bytes()
            self._tokenizer = Tokenizer.from_str(vocabulary.decode()).compile()
            self._session = _session(graph)
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.dimensions = len(self.encode("a test"))
        except Exception as error:  # Neither library's errors share a narrower class.
            raise BeaconError(" ".join(str(error).split())[:200]) from error
        digest = hashlib.sha256(graph)
        digest.update(vocabulary)
        self.identity = digest.hexdigest()

    def encode(self, text: str) -> Vector:
        """One text a run: in a batch, a quantized model's vector depends on the other texts."""
        text = text.encode(errors="replace").decode()
        encoding = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS))
        ids = np.array([encoding.ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs if name in known})[0][0]
        pooled = output.mean(axis=0) if output.ndim == 2 else output
        return np.asarray(pooled / (np.linalg.norm(pooled) or 1), dtype=np.float32)


def _session(graph: bytes) -> Any:
    # Unless this is set before it is imported, ONNX Runtime stores a device id and uploads usage events.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # type: ignore[import-untyped]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)
