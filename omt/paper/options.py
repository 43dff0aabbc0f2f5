"""The user's choices that apply to every system of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omt.corpus import DEFAULT_SEED
from omt.paper.catalogue import ENCODERS, System


@dataclass(frozen=True)
class Options:
    encoders: Mapping[str, str] = field(default_factory=dict)  # replacements, by role
    vectors: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # for recipes and networks
    seed: int = DEFAULT_SEED

    def encoder(self, role: str) -> str:
        # A plain --encoder stands for German BERT, and the default recipe's encoder is one.
        plain = self.encoders.get("bert") if role == "default" else None
        return self.encoders.get(role) or plain or ENCODERS[role]

    def describe(self, system: System) -> str:
        """Which encoder and which word vectors the system uses."""
        roles = {"bert" if name.startswith("bert") else name for name in system.inputs}
        parts = [Path(self.encoder(role)).name for role in sorted(roles & ENCODERS.keys())]
        if "fasttext" in system.inputs:
            source = (
                f"from {self.vectors.name}" if self.vectors else "trained on the training texts"
            )
            parts.append(f"fastText vectors {source}")
        return "; ".join(parts)
