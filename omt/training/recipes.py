"""Named sets of training settings. docs/results.md has the evidence for them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from omt.errors import OmtError
from omt.files import read_json

GERMAN_BERT = "google-bert/bert-base-german-cased"  # the paper's encoder
GBERT = "deepset/gbert-base"
MPNET = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


class Schedule(NamedTuple):
    """The settings that depend on the number of training rows."""

    epochs: float
    batch_size: int  # for each process
    learning_rate: float  # of the encoder's top layer
    frozen_layers: float  # the lowest share of layers, and the embeddings, stay as they are
    balance: float  # see omt.inference.choice


_SCHEDULES = {  # by the most rows that each is for
    150: Schedule(8, 8, 1.5e-4, 1 / 2, 0.5),
    500: Schedule(5, 16, 1.5e-4, 1 / 2, 0.5),
    4_000: Schedule(3, 16, 1.5e-4, 1 / 3, 0.5),
    40_000: Schedule(3, 32, 1.5e-4, 1 / 3, 0),
    inf: Schedule(2, 64, 1e-4, 0, 0),
}
# One of our models knows the task already, so with few rows it needs a light touch.
_GOING_ON = {
    500: Schedule(3, 8, 1e-4, 3 / 4, 0.5),
    4_000: Schedule(2, 16, 1e-4, 3 / 4, 0.5),
}


@dataclass(frozen=True)
class Recipe:
    """A setting left at None is picked from the size of the corpus."""

    encoder: str = GBERT
    epochs: float | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    frozen_layers: float | None = None
    balance: float | None = None
    layer_decay: float = 0.8  # each layer learns at this share of the rate of the one above
    head_rate_factor: float = 10  # the heads learn this much faster than the top layer
    warmup: float = 0.1  # as a share of all steps
    max_length: int = 256  # tokens
    pooling: str = "cls"
    interaction: bool = True  # a term for each motive-by-level pair
    own_codes: bool = False  # going on from one of our models, drop codes that the new labels lack
    start_at_prior: bool = True  # the heads begin at the labels' base rates
    fold_case: bool = True  # see omt.inference.model.tokenization.fold_case
    group_by_length: bool = True
    mixed_precision: bool = True  # where the processor has 16-bit arithmetic
    dropout: bool = True  # at the encoder's own rates
    multilingual: bool = False  # the encoder carries what it learns over to other languages
    adapter_rank: int = 0  # train a LoRA adapter of this rank, rather than the layers themselves
    keep_best: bool = False  # the epoch with the best dev macro F1, rather than the last

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for setting in fields(self):
            value = getattr(self, setting.name)
            # JSON writes a whole float as an integer.
            if not isinstance(value, setting.type) and not (  # type: ignore[arg-type]
                isinstance(value, int) and isinstance(1.0, setting.type)  # type: ignore[arg-type]
            ):
                raise OmtError(
                    "The setting {name} cannot be {value!r}.", name=setting.name, value=value
                )
        for name in ("epochs", "batch_size", "learning_rate", "head_rate_factor", "layer_decay"):
            if not given.get(name, 1) > 0:
                raise OmtError("The setting {name} must be above 0.", name=name)
        for name in ("warmup", "frozen_layers"):
            if not 0 <= given.get(name, 0) < 1:
                raise OmtError("The setting {name} is a share: at least 0, and below 1.", name=name)
        if self.adapter_rank < 0:
            raise OmtError("The setting adapter_rank must be 0, for no adapter, or more.")
        if self.max_length < 4:
            raise OmtError("The setting max_length must be at least 4.")
        if self.pooling not in ("cls", "mean"):
            raise OmtError(
                "The setting pooling is cls or mean, not {pooling!r}.", pooling=self.pooling
            )

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        """A copy with those of `settings` that are not None."""
        names = [setting.name for setting in fields(self)]
        if unknown := settings.keys() - set(names):
            raise OmtError(
                "There is no setting {unknown}.",
                "Choose from: {choices}.",
                unknown=min(unknown),
                choices=", ".join(names),
            )
        return replace(self, **{k: v for k, v in settings.items() if v is not None})

    def filled(self, rows: int, going_on: bool = False) -> "Recipe":
        """This recipe's own settings, and for the rest those that suit `rows` training rows."""
        schedules = [*(_GOING_ON.items() if going_on else ()), *_SCHEDULES.items()]
        usual = next(schedule for most, schedule in schedules if rows <= most)._asdict()
        return self.changed({k: v for k, v in usual.items() if getattr(self, k) is None})


_STARTER = Recipe(
    epochs=4,
    batch_size=32,
    learning_rate=2e-4,
    frozen_layers=0,
    balance=0,
    layer_decay=0.92,
    head_rate_factor=5,
    warmup=0.04,
    adapter_rank=24,  # the most that stays under 10 MB
)

RECIPES = {
    "default": Recipe(),
    "starter": _STARTER,
    "starter-multilingual": replace(
        _STARTER,
        encoder=MPNET,
        epochs=3,
        frozen_layers=1 / 4,
        adapter_rank=32,
        pooling="mean",
        multilingual=True,
    ),
    # As much of the starter corpus as two recent cores get through in half an hour.
    "demo": Recipe(
        epochs=2, batch_size=32, learning_rate=2e-4, frozen_layers=0.5, balance=0, layer_decay=0.85
    ),
    # The paper states length and epochs. The rest are Simple Transformers' defaults.
    "paper": Recipe(
        encoder=GERMAN_BERT,
        epochs=2,
        batch_size=8,
        learning_rate=4e-5,
        frozen_layers=0,
        balance=0,
        layer_decay=1,
        head_rate_factor=1,
        warmup=0.06,
        max_length=90,
        interaction=False,
        start_at_prior=False,
        fold_case=False,
        group_by_length=False,
    ),
}

# For omt distill. A small encoder's states are small, so its heads need long steps.
STUDENT = Recipe(
    batch_size=24,
    learning_rate=4e-4,
    frozen_layers=0,
    layer_decay=0.95,
    head_rate_factor=40,
    dropout=False,  # a student learns too little rather than too much
)


def find_recipe(name: str) -> Recipe:
    """A named recipe, or a JSON file of settings such as `omt tune` writes."""
    if name in RECIPES:
        return RECIPES[name]
    if Path(name).is_file():
        return Recipe().changed(read_json(Path(name)))
    raise OmtError(
        "There is no recipe {name}.",
        "Give a JSON file or one of: {choices}.",
        name=name,
        choices=", ".join(RECIPES),
    )


def usual_recipe(kind: str) -> Recipe:
    """The recipe for a corpus of this kind, where none is named."""
    return RECIPES["demo" if kind == "starter" else "default"]
