"""`--fast` on a CPU: 8-bit integers in ONNX Runtime, with close calls coded again in float32."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from omt.errors import OmtError, require
from omt.inference.choice import Choice
from omt.inference.engines.batching import sorted_batches
from omt.inference.engines.devices import Placement
from omt.inference.engines.engine import Scores
from omt.inference.engines.threads import side_by_side
from omt.inference.engines.torch_engine import Ids, TorchEngine
from omt.inference.model.checkpoints import is_omt_model
from omt.inference.model.packed import can_pack, embed, layers_of

CLOSE_CALL = 3  # the gap between the two best logits, in standard deviations of their error
_TOKEN_BUDGET = 256

# The error is measured on these, not on the user's answers: no code may depend on its neighbours.
_PROBES = (
    "zwei Freundinnen reden miteinander, geborgen",
    "will die Aufgabe unbedingt schaffen",
    "Er gibt Anweisungen und fühlt sich stark, weil alle auf ihn hören.",
    "sie ist allein und traurig, niemand versteht sie",
    "steht herum",
    "Die Person probiert etwas Neues aus. Frei. Keiner redet ihr hinein.",
    "hat angst vor der prüfung, angespannt",
    "hilft dem Kind auf, zufrieden, es braucht sie",
)


class Int8Engine(TorchEngine):
    def __init__(self, folder: Path, choice: Choice) -> None:
        runtime = require("onnxruntime", "fast")
        require("onnx", "fast")
        from omt.inference.engines.int8_graph import int8_graph

        if not is_omt_model(str(folder)):
            raise OmtError(
                "--fast needs an OmtForMotiveLevel, and {folder} is none.",
                "Leave it out.",
                folder=folder,
            )
        super().__init__(folder, Placement())
        self.variant, self._favour = "int8", np.log(choice.weights(self.codes))
        encoder = self.model.encoder
        if not can_pack(encoder):
            raise OmtError(
                "--fast cannot run the kind of encoder in {folder}.",
                "Leave it out, or make a quicker model with omt distill.",
                folder=folder,
            )
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        # Its optimiser would fuse each sum and norm into one step that is seven times slower.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        heads, pooling = encoder.config.num_attention_heads, self.model.config.pooling
        graph = int8_graph(layers_of(encoder), heads, pooling)
        self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        probes, _ = self.encode(_PROBES)
        errors = self.rough_logits(probes) - super().logits(probes)
        self.logit_error = float(np.sqrt(errors.var(1).mean()))

    @torch.inference_mode()
    def _run_graph(self, rows: Ids) -> np.ndarray:
        states = embed(self.model.encoder, torch.tensor(rows))
        return self._session.run(None, {"states": states.numpy()})[0].mean(1)

    def summaries(self, ids: Ids) -> np.ndarray:
        # Only answers of one length share a batch. With no padding and a scale for each token,
        # an answer's arithmetic is the same whatever else is in the file.
        batches = list(sorted_batches(ids, _TOKEN_BUDGET, same_length=True))
        outputs = side_by_side(self._run_graph, [[ids[n] for n in batch] for batch in batches])
        return np.vstack(outputs)[np.argsort(np.concatenate(batches))]

    @torch.inference_mode()
    def rough_logits(self, ids: Ids) -> np.ndarray:
        return self.model.classify(torch.from_numpy(self.summaries(ids))).numpy()

    def scores(self, texts: Sequence[str]) -> Scores:
        ids, truncated = self.encode(texts)
        return Scores(self.logits(ids), truncated)

    def logits(self, ids: Ids) -> np.ndarray:
        logits = self.rough_logits(ids)
        ranked = np.sort(logits + self._favour)
        is_close = ranked[:, -1] - ranked[:, -2] < CLOSE_CALL * self.logit_error
        logits[is_close] = super().logits(list(compress(ids, is_close)))
        return logits
