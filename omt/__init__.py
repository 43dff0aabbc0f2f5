"""Code answers to the Operant Motive Test: ``omt.load(model).predict(texts)``."""

import importlib
from typing import TYPE_CHECKING, Any

import wrapt

from omt.errors import OmtError

if TYPE_CHECKING:
    from configuration_omt import OmtConfig
    from modeling_omt import OmtForMotiveLevel
    from omt.learning import load_dataset, train
    from omt.loading import load
    from omt.starter import starter_model
    from omt.workflow import Study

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

_HOMES = {
    "load": "omt.loading",
    "load_dataset": "omt.learning",
    "starter_model": "omt.starter",
    "train": "omt.learning",
    "Study": "omt.workflow",
    "OmtConfig": "configuration_omt",
    "OmtForMotiveLevel": "modeling_omt",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'omt' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


# `import omt` spares users trust_remote_code, yet `omt --help` must not wait for torch.
# So the model joins the Auto classes when transformers is imported, before or after us.
wrapt.register_post_import_hook(
    lambda _: importlib.import_module("omt.model.registration"), "transformers"
)
