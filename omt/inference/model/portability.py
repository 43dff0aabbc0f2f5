"""Make a saved model's settings readable by transformers 4 as well as 5."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def editing(path: Path) -> Iterator[dict[str, Any]]:
    """The content of one of transformers' JSON files, written back as transformers writes it."""
    content = json.loads(path.read_bytes())
    yield content
    path.write_text(json.dumps(content, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def make_portable(folder: Path) -> None:
    """Add version 4's spelling of each setting that version 5 renamed. Both read the result."""
    with editing(folder / "tokenizer_config.json") as tokenizer:
        if tokenizer["tokenizer_class"] == "TokenizersBackend":
            tokenizer["tokenizer_class"] = "PreTrainedTokenizerFast"
        if isinstance(tokenizer.get("extra_special_tokens"), list):
            tokenizer["additional_special_tokens"] = tokenizer.pop("extra_special_tokens")
    with editing(folder / "config.json") as config:
        # Without it, version 4's pipeline looks for no tokenizer for a custom model.
        config["tokenizer_class"] = tokenizer["tokenizer_class"]
        encoder = config.get("encoder_config", config)
        rotations = encoder.get("rope_parameters") or {}
        for layers, old in (("full_attention", "global"), ("sliding_attention", "local")):
            if layers in rotations:  # ModernBERT; version 4 would take its defaults in silence
                encoder[f"{old}_rope_theta"] = rotations[layers]["rope_theta"]
