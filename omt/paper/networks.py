"""The fully connected net (Table 7) and the supervised autoencoder (section 4.1)."""

import copy
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from sklearn.metrics import f1_score
from torch import Tensor, nn

from omt.paper.parts import Examples, Head, Matrix, State


@dataclass(frozen=True)
class NetworkSettings:
    hidden: int
    code: int = 0  # the autoencoder's innermost width; 0 for a plain net
    reconstruction: float = 1.0  # its weight against the cross-entropy
    learning_rate: float = 1e-3
    batch_size: int = 64
    epochs: int = 100
    patience: int = 8  # epochs without a better dev macro F1


FULLY_CONNECTED = NetworkSettings(hidden=16, learning_rate=1e-2)
AUTOENCODER = NetworkSettings(hidden=512, code=300)


class _Network(nn.Module):
    def __init__(self, inputs: int, outputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        hidden, code = settings.hidden, settings.code
        self.encoder = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU())
        self.classifier = nn.Linear(code or hidden, outputs)
        self.decoder = None
        if code:
            self.encoder.extend([nn.Linear(hidden, code), nn.ReLU()])
            self.decoder = nn.Sequential(
                nn.Linear(code, hidden), nn.ReLU(), nn.Linear(hidden, inputs)
            )

    def loss(self, features: Tensor, classes: Tensor, reconstruction: float) -> Tensor:
        code = self.encoder(features)
        loss = nn.functional.cross_entropy(self.classifier(code), classes)
        if self.decoder is None:
            return loss
        error = nn.functional.mse_loss(self.decoder(code), features, reduction="sum")
        return loss + reconstruction * error / len(features)  # equation 1


def _batches(features: Matrix, order: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Sparse features become dense one batch at a time."""
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        block = features[rows].toarray() if sparse.issparse(features) else features[rows]
        yield rows, torch.as_tensor(block, dtype=torch.float32)


class Network(Head):
    kind = "network"
    network: _Network

    def __init__(self, settings: NetworkSettings) -> None:
        self.settings = settings
        self.shape = (0, 0)

    def fit(self, train: Examples, dev: Examples, count: int, seed: int) -> None:
        torch.manual_seed(seed)
        settings, generator = self.settings, np.random.default_rng(seed)
        self.shape = (train.features.shape[1], count)
        self.network = _Network(*self.shape, settings)
        optimizer = torch.optim.Adam(self.network.parameters(), settings.learning_rate, fused=True)
        best_score, best_epoch, best_weights = -1.0, 0, self.network.state_dict()
        for epoch in range(settings.epochs):
            order = generator.permutation(len(train.classes))
            for rows, features in _batches(train.features, order, settings.batch_size):
                classes = torch.as_tensor(train.classes[rows], dtype=torch.long)
                optimizer.zero_grad()
                self.network.loss(features, classes, settings.reconstruction).backward()
                optimizer.step()
            guesses, present = self.logits(dev.features).argmax(1), np.unique(dev.classes)
            score = f1_score(dev.classes, guesses, labels=present, average="macro")
            if score > best_score:
                best_score, best_epoch = score, epoch
                best_weights = copy.deepcopy(self.network.state_dict())
            if epoch - best_epoch >= settings.patience:
                break
        self.network.load_state_dict(best_weights)

    @torch.inference_mode()
    def logits(self, features: Matrix) -> np.ndarray:
        batches = _batches(features, np.arange(features.shape[0]), 512)
        network = self.network
        return torch.cat([network.classifier(network.encoder(x)) for _, x in batches]).numpy()

    def state(self) -> State:
        arrays = {name: value.numpy() for name, value in self.network.state_dict().items()}
        return State({"settings": asdict(self.settings), "shape": self.shape}, arrays)

    @classmethod
    def restore(cls, state: State) -> Self:
        head = cls(NetworkSettings(**state.settings["settings"]))
        head.shape = tuple(state.settings["shape"])
        head.network = _Network(*head.shape, head.settings)
        head.network.load_state_dict({k: torch.tensor(v) for k, v in state.arrays.items()})
        return head
