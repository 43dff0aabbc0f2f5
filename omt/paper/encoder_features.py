"""A transformer's hidden states as features (section 4.3 of the paper)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from omt.inference.engines.devices import Placement, best_device
from omt.inference.engines.torch_engine import TorchEngine
from omt.inference.model.tokenization import encode
from omt.paper.parts import Featurizer, State


class Encoder:
    """Runs each text once for all poolings. The results live in memory, and no longer than it."""

    def __init__(self, folder: Path) -> None:
        self.engine = TorchEngine(folder, Placement(best_device()))
        self._pooled: dict[str, np.ndarray] = {}

    def forget(self) -> None:
        self._pooled.clear()

    @torch.inference_mode()
    def pooled(self, texts: Sequence[str], pooling: str) -> np.ndarray:
        if new := sorted(set(texts) - self._pooled.keys()):
            ids, _ = encode(self.engine.tokenizer, new, self.engine.limit)
            for batch, padded, mask in self.engine.batches(ids):
                layers = self.engine.model(padded, mask, output_hidden_states=True).hidden_states
                last, padding = layers[-1], mask[..., None] == 0
                states = [
                    last.masked_fill(padding, torch.inf).amin(1),
                    last.masked_fill(padding, -torch.inf).amax(1),
                    last.masked_fill(padding, 0).sum(1) / mask.sum(1, keepdim=True),
                    *(layer[:, 0] for layer in layers[-4:]),
                ]
                # Half precision: the real corpus then takes 2 GB for each encoder.
                stacked = torch.stack(states, 1).half().cpu().numpy()
                self._pooled.update(zip((new[index] for index in batch), stacked, strict=True))
        where: Any = {"min": 0, "max": 1, "mean": 2, "concat4": slice(3, None), "lhl": -1}[pooling]
        return np.array([self._pooled[text][where].ravel() for text in texts], np.float32)


class EncoderFeatures(Featurizer):
    kind = "encoder-features"

    def __init__(self, encoder: Encoder, pooling: str, shared: bool = True) -> None:
        self.encoder, self.pooling, self.shared = encoder, pooling, shared

    def fit(self, texts: Sequence[str]) -> None:
        """The encoder arrives trained."""

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        features = self.encoder.pooled(texts, self.pooling)
        if not self.shared:
            self.encoder.forget()
        return features

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        return encode(self.encoder.engine.tokenizer, texts, self.encoder.engine.limit)[1]

    def state(self) -> State:
        return State({"pooling": self.pooling}, model=self.encoder.engine.folder)

    @classmethod
    def restore(cls, state: State) -> Self:
        assert state.model
        return cls(Encoder(state.model), state.settings["pooling"], shared=False)
