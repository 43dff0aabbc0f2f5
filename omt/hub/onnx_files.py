"""A model as an ONNX file, in full precision or with 8-bit weights."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from omt.errors import OmtError, first_line, require
from omt.inference.model.tokenization import encode
from omt.inference.transformer import TransformerCoder

LEAST_AGREEMENT = 0.97
# Where transformers.js looks for them.
FULL, QUANTISED = "onnx/model.onnx", "onnx/model_quantized.onnx"
_LARGEST_FILE = 2**31 - 2**25  # protobuf's limit, less room for the graph
_SMALLEST_QUANTISED = 1024  # weights; the heads and the biases are not worth it


class NoOnnx(OmtError):
    """This model cannot be written as an ONNX file."""


class _Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


def write_onnx(coder: TransformerCoder, path: Path) -> None:
    try:
        require("onnxscript", "fast")
    except OmtError as error:
        raise NoOnnx(error.message) from error
    if not hasattr(coder.tokenizer, "backend_tokenizer"):
        raise NoOnnx("This model's tokenizer cannot run without transformers.")
    if sum(parameter.nbytes for parameter in coder.model.parameters()) > _LARGEST_FILE:
        raise NoOnnx("This model is past the 2 GB of one ONNX file.", "Distil it with omt distill.")
    sample = coder.tokenizer(["a", "a a"], padding=True, return_tensors="pt")
    axes = {0: "answers", 1: "tokens"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns about torchvision
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            program: Any = torch.onnx.export(
                _Logits(coder.model.cpu()).eval(),
                (sample["input_ids"], sample["attention_mask"]),
                input_names=["input_ids", "attention_mask"],
                output_names=["logits"],
                dynamic_shapes=(axes, axes),
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise NoOnnx(
                "torch cannot export this encoder: {cause}", cause=first_line(error)
            ) from error
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    path.parent.mkdir(exist_ok=True)
    program.save(path, external_data=False)


def quantise(source: Path, target: Path) -> None:
    """Store each matrix in 8 bits, to be widened again when the file is loaded.

    ONNX Runtime's own quantisation also rounds the activations, which changes more codes, and
    differently on each kind of processor.
    """
    onnx = require("onnx", "fast")
    model = onnx.load(source)
    graph = model.graph
    tables = {node.input[0] for node in graph.node if node.op_type == "Gather"}
    for tensor in list(graph.initializer):
        name, weights = tensor.name, onnx.numpy_helper.to_array(tensor)
        if weights.ndim != 2 or weights.dtype != np.float32 or weights.size < _SMALLEST_QUANTISED:
            continue
        # A scale for each token of an embedding table, and for each output of a linear layer.
        largest = np.abs(weights).max(1 if name in tables else 0, keepdims=True)
        scales = np.maximum(largest, np.float32(1e-12)) / 127
        small = np.round(weights / scales).astype(np.int8)
        tensor.CopyFrom(onnx.numpy_helper.from_array(small, f"{name}.int8"))
        graph.initializer.append(onnx.numpy_helper.from_array(scales, f"{name}.scales"))
        make, wide = onnx.helper.make_node, f"{name}.wide"
        graph.node.insert(0, make("Cast", [tensor.name], [wide], to=onnx.TensorProto.FLOAT))
        graph.node.insert(1, make("Mul", [wide, f"{name}.scales"], [name]))
    onnx.save(model, target)


def agreement(coder: TransformerCoder, path: Path, texts: Sequence[str]) -> float:
    """The share of `texts` to which the file gives the coder's code."""
    runtime = require("onnxruntime", "fast")
    session = runtime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    ids, _ = encode(coder.tokenizer, texts, coder.limit)
    rows = (np.array([row], np.int64) for row in ids)
    theirs = [
        session.run(None, {"input_ids": r, "attention_mask": np.ones_like(r)})[0] for r in rows
    ]
    favour = np.log(coder.choice.weights(coder.codes))
    chosen = [(logits + favour).argmax(1) for logits in (coder.logits(ids), np.vstack(theirs))]
    return float(np.mean(chosen[0] == chosen[1]))


@dataclass(frozen=True)
class BrowserFiles:
    """What `write_browser_files` wrote and measured. Sizes are in bytes."""

    full_size: int
    quantised_size: int
    agreement: float
    answers: int

    @property
    def is_quantised(self) -> bool:
        return self.agreement >= LEAST_AGREEMENT


def write_browser_files(
    coder: TransformerCoder, folder: Path, texts: Sequence[str]
) -> BrowserFiles:
    """The full file, and the quantised one if it keeps enough of the codes of `texts`."""
    full, small = folder / FULL, folder / QUANTISED
    write_onnx(coder, full)
    quantise(full, small)
    sizes = full.stat().st_size, small.stat().st_size
    files = BrowserFiles(*sizes, agreement(coder, small, texts), len(texts))
    if not files.is_quantised:
        small.unlink()
    return files
