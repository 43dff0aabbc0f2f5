"""The default engine: torch, on packed batches."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from configuration_omt import head_rows
from modeling_omt import OmtForMotiveLevel
from omt.errors import OmtError
from omt.inference.engines.batching import sorted_batches
from omt.inference.engines.devices import Placement, enough_memory
from omt.inference.engines.engine import Engine, Scores
from omt.inference.engines.kernels import prepacked, suits_onednn
from omt.inference.engines.threads import side_by_side
from omt.inference.model.checkpoints import is_omt_model, open_model, opening
from omt.inference.model.packed import Layer, can_pack, layers_of, packed_summaries
from omt.inference.model.tokenization import encode, pad, token_limit

Ids = Sequence[Sequence[int]]


def _slice_size(device: torch.device, texts: int) -> int:
    """A GPU works on one slice of the texts while the next is tokenised."""
    return texts if device.type == "cpu" else 512


class TorchEngine(Engine):
    """Runs an OmtForMotiveLevel, or its stock twin."""

    def __init__(self, folder: Path, placement: Placement) -> None:
        name = str(folder)
        model_class = (
            OmtForMotiveLevel if is_omt_model(name) else AutoModelForSequenceClassification
        )
        self.folder, self.placement, self.variant = folder, placement, placement.variant
        self.model, self.tokenizer = open_model(name, model_class)
        config = self.model.config
        self.codes = tuple(config.id2label[index] for index in range(config.num_labels))
        with opening(name):
            for code in self.codes:
                head_rows(code)
        self.limit = token_limit(self.tokenizer, self.model)
        self._place()
        self._width = config.get_text_config().hidden_size
        self._budget = placement.token_budget(self._width)

    def _place(self) -> None:
        """Our heads stay in full precision: 16-bit logits are coarse enough to tie."""
        device, dtype = self.placement
        if isinstance(self.model, OmtForMotiveLevel):
            for name, part in self.model.encoder.named_children():
                if name != "pooler":
                    part.to(dtype)
        else:
            self.model.to(dtype)
        with enough_memory("--fast"):
            self.model.to(device)

    @cached_property
    def _layers(self) -> list[Layer]:
        """For the packed pass, if it suits. Made on first use, since they may be a second copy."""
        if not (isinstance(self.model, OmtForMotiveLevel) and can_pack(self.model.encoder)):
            return []
        layers, (device, dtype) = layers_of(self.model.encoder), self.placement
        if device.type == "cpu" and suits_onednn(self._width, dtype):
            return list(map(prepacked, layers))
        return layers

    def encode(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        return encode(self.tokenizer, texts, self.limit)

    def scores(self, texts: Sequence[str]) -> Scores:
        step = _slice_size(self.model.device, len(texts))
        outputs, truncated = [], []
        for start in range(0, len(texts), step):
            ids, cut = self.encode(texts[start : start + step])
            outputs.append(self._start(ids))
            truncated += cut
        return Scores(np.vstack([self._finish(*output) for output in outputs]), truncated)

    def logits(self, ids: Ids) -> np.ndarray:
        if not ids:
            return np.empty((0, len(self.codes)), np.float32)
        return self._finish(*self._start(ids))

    def summaries(self, ids: Ids) -> np.ndarray:
        """What the heads of an OmtForMotiveLevel read of each row."""
        order, outputs = self._start(ids)
        return self._fetched(order, torch.cat(outputs).float())

    def batches(self, ids: Ids) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Length-sorted batches: their rows' indices, padded ids and attention mask."""
        for batch in sorted_batches(ids, self._budget):
            padded, mask = pad([ids[index] for index in batch], self.tokenizer.pad_token_id)
            yield batch, padded.to(self.model.device), mask.to(self.model.device)

    @torch.inference_mode()
    def _run(self, layers: list[Layer], rows: Ids) -> Tensor:
        """What our heads read of each row, or a twin's logits."""
        model, (padded, mask) = self.model, pad(rows, self.tokenizer.pad_token_id)
        if layers:
            return packed_summaries(model, layers, padded, mask)
        inputs = {"input_ids": padded.to(model.device), "attention_mask": mask.to(model.device)}
        if not isinstance(model, OmtForMotiveLevel):
            return model(**inputs).logits
        states = model.encoder(**inputs).last_hidden_state
        return model.summarise(states.float(), inputs["attention_mask"])

    def _start(self, ids: Ids) -> tuple[list[int], list[Tensor]]:
        """The order of the rows, and each batch's output. It does not wait for a GPU."""
        batches = list(sorted_batches(ids, self._budget))
        jobs = [[ids[index] for index in batch] for batch in batches]
        run, threads = partial(self._run, self._layers), torch.get_num_threads()
        with enough_memory("--fast"):
            if self.model.device.type == "cpu" and threads > 1 and len(jobs) >= 2 * threads:
                outputs = side_by_side(run, jobs)
            else:
                outputs = list(map(run, jobs))
        return [index for batch in batches for index in batch], outputs

    @torch.inference_mode()
    def _finish(self, order: list[int], outputs: list[Tensor]) -> np.ndarray:
        logits = torch.cat(outputs).float()
        if isinstance(self.model, OmtForMotiveLevel):
            logits = self.model.classify(logits)
        return self._fetched(order, logits)

    def _fetched(self, order: list[int], rows: Tensor) -> np.ndarray:
        result = rows.cpu().numpy()[np.argsort(order)]
        if self.variant == "float16" and not np.isfinite(result).all():
            raise OmtError("This model overflows in float16.", "Use --dtype bfloat16 or float32.")
        return result
