"""Save a system as nested folders of JSON and safetensors. Nothing is pickled."""

import shutil
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from omt.errors import OmtError, first_line
from omt.files import read_json, write_json
from omt.paper.parts import Part, State

# By kind. A class is imported only when a saved system needs it, since some bring torch along.
_PARTS = {
    "features": "engines:FeatureEngine",
    "product": "engines:ProductEngine",
    "transformer": "engines:TunedEngine",
    "encoder-features": "encoder_features:EncoderFeatures",
    "fused": "combined_features:Fused",
    "scaled": "combined_features:Scaled",
    "ngrams": "ngrams:Ngrams",
    "word-vectors": "word_vectors:WordVectors",
    "network": "networks:Network",
    "svm": "svm:Svm",
}


def save_system(part: Part, folder: Path) -> None:
    state = part.state()
    sizes = {"arrays": len(state.arrays), "parts": len(state.parts)}
    write_json(folder / "system.json", {"kind": part.kind, **sizes, "settings": state.settings})
    if state.arrays:
        arrays = {name: np.ascontiguousarray(array) for name, array in state.arrays.items()}
        save_file(arrays, folder / "arrays.safetensors")
    if state.model:
        shutil.copytree(state.model, folder / "part-model")
    for number, inner in enumerate(state.parts):
        save_system(inner, folder / f"part-{number}")


def load_system(folder: Path) -> Any:
    content = read_json(folder / "system.json")
    try:
        state = State(
            content["settings"],
            load_file(folder / "arrays.safetensors") if content["arrays"] else {},
            [load_system(folder / f"part-{number}") for number in range(content["parts"])],
            folder / "part-model",
        )
        return resolve_name(f"omt.paper.{_PARTS[content['kind']]}").restore(state)
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise OmtError(
            "{folder} is damaged or incomplete ({cause}).",
            "Copy it again, or retrain.",
            folder=folder,
            cause=first_line(error),
        ) from error
