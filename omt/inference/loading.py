"""Open any saved model, from a folder or the Hub, as a Coder."""

import logging
import os
import re
import shutil
from functools import cache
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from omt.errors import OmtError, first_line
from omt.files import atomic_folder, digest_files, read_json
from omt.inference import starter
from omt.inference.coder import Coder
from omt.inference.model_info import PROVENANCE, ModelInfo, read_model_info
from omt.inference.weights import weight_files
from omt.messages import Message, Remedy

if TYPE_CHECKING:
    import torch

    from omt.inference.transformer import TransformerCoder

logger = logging.getLogger(__name__)

_ADAPTER = "adapter_config.json"


def _is_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("config.json", "system.json", _ADAPTER))


def find_model(name: str | os.PathLike[str]) -> Path:
    """An ordinary model's folder. A Hub model is downloaded, and an adapter merged."""
    if str(name) in starter.NAMES:
        if not _is_model(Path(name)):
            return starter.starter_model(str(name))
        logger.warning(
            Message(
                "Using the folder {folder}, and not the ready model of that name.",
                "For the ready model, rename the folder.",
                folder=Path(name).resolve(),
            )
        )
    folder = _folder(name)
    if (folder / _ADAPTER).exists() and not weight_files(folder):
        files = sorted(folder.glob("adapter_*"))
        return Path(_merged(folder.resolve(), digest_files(files)).name) / folder.resolve().name
    return folder


def find_encoder(name: str) -> str:
    """What transformers can open: `name` itself, unless it is a starter model or an adapter."""
    is_ours = name in starter.NAMES or (Path(name) / _ADAPTER).exists()
    return str(find_model(name)) if is_ours else name


@cache
def _merged(adapter: Path, digest: str) -> TemporaryDirectory[str]:
    """A lab's weights belong in no cache, so the folder lasts only as long as this process."""
    base = read_json(adapter / _ADAPTER).get("base_model_name_or_path")
    if not base:
        raise OmtError(
            "{adapter} names no model.",
            "Set its base_model_name_or_path.",
            adapter=adapter / _ADAPTER,
        )
    cached = PureWindowsPath(base).parts[-3:]
    if not Path(base).exists() and cached[0] == starter.CACHE and cached[-1] in starter.NAMES:
        here = starter.starter_model(cached[-1])  # it was made with another computer's cache
        if here.parts[-3:] != cached:
            raise OmtError(
                "{adapter} adapts the model {name} of another release of omt-coder.",
                "Use that release, or train the adapter again.",
                adapter=adapter,
                name=cached[-1],
            )
        base = str(here)
    if not (adapter / "reading.json").exists():  # else it is over a plain encoder
        try:
            base = find_model(base)
        except OmtError as error:
            raise OmtError(
                "{adapter} is an adapter, and needs the model that it adapts. {error}",
                "If that has moved, correct base_model_name_or_path in {file}.",
                adapter=adapter,
                error=error.message,
                file=_ADAPTER,
            ) from error
    from omt.inference.model.adapters import merge_adapter

    scratch = TemporaryDirectory(prefix="omt-")
    with atomic_folder(Path(scratch.name) / adapter.name) as folder:
        merge_adapter(adapter, str(base), folder)
        if (record := Path(base) / PROVENANCE).exists():  # its digest shows the change
            shutil.copy(record, folder)
    return scratch


def _folder(name: str | os.PathLike[str]) -> Path:
    path = Path(name)
    if _is_model(path):
        return path
    if path.name and path.with_name(path.name + ".partial").is_dir():
        raise OmtError(
            "The training of {path} has not finished.",
            Remedy("Run the same omt train again.", "Resume it, or choose another model."),
            path=path,
        )
    fix = Remedy(
        "Give starter, starter-multilingual, or the folder that omt train wrote.",
        "Choose the model again.",
    )
    problem = Message("{path} is not a model folder.", fix, path=path)
    if path.is_dir():
        problem = Message("{path} has no config.json.", fix, path=path)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(name)):
        raise OmtError(problem)
    if path.parent.is_dir():
        logger.warning(
            Message("{path} is no model folder, so it is looked for on the Hub.", path=path)
        )
    from huggingface_hub import snapshot_download

    try:
        patterns = ["*.json", "*.safetensors", "*.txt", "*.model", "model.onnx"]
        return Path(snapshot_download(str(name), allow_patterns=patterns))
    except Exception as error:  # the client raises its own types, and those of its HTTP library
        raise OmtError(
            "{name} is not a model folder, and the Hub did not supply it ({cause}).",
            Remedy(
                "Give starter, or the folder that omt train wrote. For a Hub id, check the name "
                "and the network; for a private model, run: hf auth login",
                "Check its name and your connection. A private model must be downloaded first.",
            ),
            name=str(name),
            cause=first_line(error),
        ) from error


def _transformer(folder: Path, about: ModelInfo, fast: bool, device: str, dtype: str) -> Coder:
    from omt.inference.engines.devices import place
    from omt.inference.engines.fast import Int8Engine
    from omt.inference.engines.torch_engine import TorchEngine
    from omt.inference.transformer import TransformerCoder

    placement = place(device, dtype, fast)
    if placement.variant == "int8":
        return TransformerCoder(Int8Engine(folder, about.choice), about)
    return TransformerCoder(TorchEngine(folder, placement), about)


def load(
    model: str | os.PathLike[str],
    *,
    fast: bool = False,
    device: "str | torch.device | None" = None,
    dtype: "str | torch.dtype | None" = None,
) -> Coder:
    """Open "starter", a model's or LoRA adapter's folder, or a Hub id. Then call `.predict`.

    Args:
        fast: Use the device's quickest precision, unless `dtype` names one. That is float16 on a
            GPU, and on the CPU 8-bit integers, which need the extra `fast`.
        device: "cpu", "cuda", "cuda:N" or "mps". By default a GPU, if there is one.
        dtype: "float32" (the default), "float16" or "bfloat16".
    """
    where, precision = str(device or "auto").lower(), str(dtype or "auto").lower()
    precision = precision.removeprefix("torch.")
    folder = find_model(model)
    about = read_model_info(folder)
    is_system = (folder / "system.json").exists()
    if not is_system and not (folder / "model.onnx").exists():
        return _transformer(folder, about, fast, where, precision)
    for option, is_set in (
        ("--fast", fast),
        (f"--device {where}", where not in ("auto", "cpu")),
        (f"--dtype {precision}", precision not in ("auto", "float32", "fp32")),
    ):
        if is_set:
            raise OmtError(
                "{option} needs an OmtForMotiveLevel, and {folder} is none.",
                "Leave it out.",
                option=option,
                folder=folder,
            )
    if is_system:
        from omt.paper.storage import load_system

        return load_system(folder).as_coder(about)
    from omt.inference.engines.onnx_engine import OnnxEngine

    return Coder(OnnxEngine(folder), about)


def load_transformer(
    model: str, fast: bool = False, device: str | None = None
) -> "TransformerCoder":
    """Like `load`, for work that needs the two heads themselves."""
    folder = find_model(model)
    from modeling_omt import OmtForMotiveLevel
    from omt.inference.engines.devices import best_device
    from omt.inference.transformer import TransformerCoder

    is_torch = not any((folder / name).exists() for name in ("system.json", "model.onnx"))
    coder = load(folder, fast=fast, device=device or best_device()) if is_torch else None
    if isinstance(coder, TransformerCoder) and isinstance(coder.model, OmtForMotiveLevel):
        return coder
    raise OmtError(
        "This needs an OmtForMotiveLevel, and {model} is another kind of model.",
        Remedy("Give a folder that omt train wrote without --system.", "Choose another model."),
        model=model,
    )
