"""Open encoders and trained models, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig

from modeling_omt import OmtForMotiveLevel
from omt.errors import OmtError, first_line
from omt.inference.model.portability import editing, make_portable
from omt.inference.model.tokenization import load_tokenizer
from omt.inference.weights import weights_digest


@contextmanager
def opening(name: str) -> Iterator[None]:
    """transformers, the Hub client and safetensors each fail in many types. Make them one."""
    try:
        yield
    except OmtError:
        raise
    except Exception as error:
        raise OmtError(
            "The model {name} cannot be opened: {cause}",
            "If it is a folder, copy it again in full. If it is a Hub id, check its spelling, your "
            "network, and for a private model your token.",
            name=name,
            cause=first_line(error),
        ) from error


def is_omt_model(name: str) -> bool:
    with opening(name):
        content, _ = PreTrainedConfig.get_config_dict(name)
    return bool(content.get("model_type") == "omt")


def open_encoder(name: str, **config_kwargs: Any) -> tuple[OmtForMotiveLevel, Any]:
    """A pre-trained encoder under new heads, and its tokenizer."""
    with opening(name):
        model = OmtForMotiveLevel.from_encoder(name, **config_kwargs)
        return model, load_tokenizer(name, model.config.encoder_config)


def open_model(name: str, model_class: Any = OmtForMotiveLevel) -> tuple[Any, Any]:
    """A trained model and its tokenizer. No code from the folder is run."""
    with opening(name):
        model, report = model_class.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"weights are missing, such as {min(report['missing_keys'])}")
        return model.eval(), load_tokenizer(name, model.config.get_text_config())


def save_model(model: Any, tokenizer: Any, folder: Path) -> None:
    """The config gets the weights' digest, and so shows it when another tool changes them."""
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    make_portable(folder)
    with editing(folder / "config.json") as config:
        config["weights_digest"] = weights_digest(folder)
