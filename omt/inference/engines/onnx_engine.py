"""Run the folder that `omt export --format onnx` writes. Imports neither torch nor transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from omt.errors import OmtError, first_line, require
from omt.files import read_json
from omt.inference.engines.batching import sorted_batches
from omt.inference.engines.engine import Engine, Scores


class OnnxEngine(Engine):
    def __init__(self, folder: Path) -> None:
        runtime = require("onnxruntime", "fast")
        config = read_json(folder / "config.json")
        try:
            self.codes = tuple(config["codes"])
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = runtime.InferenceSession(
                str(folder / "model.onnx"), providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # both libraries raise plain Exceptions
            raise OmtError(
                "{folder} is damaged ({cause}).",
                "Export it again.",
                folder=folder,
                cause=first_line(error),
            ) from error

    def scores(self, texts: Sequence[str]) -> Scores:
        encodings = self._tokenizer.encode_batch(list(texts))
        ids = [encoding.ids for encoding in encodings]
        logits = np.empty((len(ids), len(self.codes)), np.float32)
        for batch in sorted_batches(ids, 1024, same_length=True):
            rows = np.array([ids[index] for index in batch], np.int64)
            feed = {"input_ids": rows, "attention_mask": np.ones_like(rows)}
            logits[batch] = self._session.run(None, feed)[0]
        return Scores(logits, [bool(encoding.overflowing) for encoding in encodings])
