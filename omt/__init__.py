"""Code answers to the Operant Motive Test: ``omt.load(model).predict(texts)``."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

import wrapt

from omt.errors import OmtError

if TYPE_CHECKING:
    from configuration_omt import OmtConfig
    from modeling_omt import OmtForMotiveLevel
    from omt.api import Study
    from omt.inference.loading import load
    from omt.inference.starter import starter_model
    from omt.jobs.training import load_dataset, train

__version__ = "0.2.0"
__all__ = [
    "OmtConfig",
    "OmtError",
    "OmtForMotiveLevel",
    "Study",
    "load",
    "load_dataset",
    "starter_model",
    "train",
]

_MODEL_FILES = {"configuration_omt": "OmtConfig", "modeling_omt": "OmtForMotiveLevel"}
_HOMES = {
    "load": "omt.inference.loading",
    "load_dataset": "omt.jobs.training",
    "starter_model": "omt.inference.starter",
    "train": "omt.jobs.training",
    "Study": "omt.api",
    "OmtConfig": "configuration_omt",
    "OmtForMotiveLevel": "modeling_omt",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'omt' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def _register(_: object) -> None:
    """Not while one of the model's files is half imported: it may be what imports transformers."""
    if all(hasattr(sys.modules[m], name) for m, name in _MODEL_FILES.items() if m in sys.modules):
        importlib.import_module("omt.inference.model.registration")


# `import omt` spares users trust_remote_code, yet `omt --help` must not wait for torch.
# So the model joins the Auto classes when transformers is imported, before or after us.
for _module in ("transformers", *_MODEL_FILES):
    wrapt.register_post_import_hook(_register, _module)
