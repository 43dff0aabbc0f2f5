"""ModelInfo: what a model folder says about itself. Its records are read here alone."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from omt.errors import OmtError, first_line
from omt.files import FORMAT_VERSION, digest_files, read_json
from omt.inference.choice import Choice
from omt.inference.familiarity import Familiarity
from omt.inference.language import GERMAN
from omt.inference.training_texts import TrainingTexts
from omt.inference.weights import weights_digest
from omt.messages import Message, verbatim
from omt.messages.caveats import (
    CHANGED,
    DESCRIPTIONS,
    description_from,
    in_turn,
    kinds_named_in,
    notices,
)

PROVENANCE = "provenance.json"
METRICS = "metrics.json"
MODEL_FORMAT = 2  # the newest config.json; configuration_omt says the same, but needs transformers


class Stage(TypedDict):
    """One corpus that a model learnt from."""

    kind: str
    description: str  # in English
    message: NotRequired[dict[str, Any]]  # the same, as a stored Message
    kinds: NotRequired[list[str]]  # with those of all rows that it holds
    sha256: NotRequired[str]
    rows: NotRequired[dict[str, int]]  # by split
    sources: NotRequired[list["Stage"]]  # if several were pooled


class Teacher(TypedDict):
    name: str
    weights_digest: str
    agreement: float  # the share of answers to which the student gives the teacher's code
    n: int
    data: str  # which answers those were


class EncoderTerms(TypedDict):
    licence: str  # the Hub's id, or "" if it is not known
    notice: str  # the text of its licence files


class Provenance(TypedDict, total=False):
    """provenance.json"""

    notice: str
    data: Stage
    earlier_data: list[Stage]
    seed: int
    created: str
    versions: dict[str, str]
    system: str
    encoder: str
    base_model: str | None
    encoder_terms: EncoderTerms
    languages: list[str]
    started_from: str | None
    recipe: dict[str, object]
    settings: dict[str, object]
    training: dict[str, object]
    teacher: Teacher
    weights_digest: str
    changed: bool


@dataclass(frozen=True)
class ModelInfo:
    folder: Path | None = None
    hash: str = ""  # of all that decides its predictions
    weights: str = ""  # their digest
    changed: bool = False  # since omt-coder saved them. No stored score, prior or check then holds.
    notice: str = ""
    languages: tuple[str, ...] = (GERMAN,)  # of the answers for which its codes count
    provenance: Provenance = field(default_factory=Provenance)
    encoder_licence: str = ""  # from the config, which outlasts the provenance
    metrics: dict[str, Any] = field(default_factory=dict, repr=False)  # metrics.json
    choice: Choice = field(default_factory=Choice)  # holds the training prior
    familiarity: Familiarity | None = field(default=None, repr=False, compare=False)

    @property
    def stages(self) -> list[Stage]:
        """The corpora that it learnt from, oldest first."""
        return _stages(self.provenance)

    @property
    def is_starter_only(self) -> bool:
        """Whether it learnt from invented answers alone, so that its records hold no secret."""
        return {stage["kind"] for stage in self.stages} == {"starter"}

    @property
    def kinds(self) -> tuple[str, ...]:
        """Of all that it learnt from. A stock Trainer keeps only the config's notice."""
        found = [kind for stage in self.stages for kind in stage.get("kinds", [stage["kind"]])]
        return tuple(dict.fromkeys(found)) or (*kinds_named_in(self.notice), "unknown")

    @property
    def training_data(self) -> Message:
        described = [
            Message.restored(s["message"]) if "message" in s else description_from(s["description"])
            for s in self.stages
        ]
        return in_turn(described or (DESCRIPTIONS[kind] for kind in self.kinds))

    @property
    def caveats(self) -> list[Message]:
        """A model that this program did not train may have one in its author's own words."""
        known = notices(self.kinds) or ([verbatim(self.notice)] if self.notice else [])
        return [*known, CHANGED] if self.changed else known

    @cached_property
    def training_texts(self) -> TrainingTexts:
        return TrainingTexts.read(self.folder)


def model_hash(folder: Path) -> str:
    """A digest of the files that decide what a model predicts."""
    names = ("config.json", "tokenizer.json", "system.json", "model.onnx")
    files = [*folder.glob("*"), *folder.glob("part-*/**/*")]
    deciding = [path for path in files if path.name in names or path.suffix == ".safetensors"]
    return digest_files(sorted(deciding, key=Path.as_posix))[:16]


def _stages(provenance: Provenance) -> list[Stage]:
    stages = [*provenance.get("earlier_data", []), provenance.get("data")]
    return [stage for stage in stages if stage]


def _still_true(provenance: Provenance) -> Provenance:
    """What a record still says of weights that were trained further."""
    names = ("notice", "encoder", "base_model", "encoder_terms", "languages")
    kept = cast(Provenance, {key: value for key, value in provenance.items() if key in names})
    kept["earlier_data"] = [
        *_stages(provenance),
        {"kind": "unknown", "description": str(DESCRIPTIONS["unknown"])},
    ]
    kept["changed"] = True
    return kept


def _read(folder: Path, hashing: bool) -> ModelInfo:
    record, config = (
        read_json(folder / name, newest) if (folder / name).exists() else {}
        for name, newest in ((PROVENANCE, FORMAT_VERSION), ("config.json", MODEL_FORMAT))
    )
    provenance = cast(Provenance, record)
    notice = provenance.get("notice") or config.get("notice", "")
    weights = weights_digest(folder) if hashing else config.get("weights_digest", "")
    recorded = {source.get("weights_digest") for source in (record, config)} - {None, ""}
    if recorded:
        changed = recorded != {weights} and bool(hashing or weights)
    else:  # saved with no digest, by the first release. A stock Trainer leaves this file.
        changed = bool(provenance) and (folder / "training_args.bin").exists()
    if changed and provenance:
        provenance = _still_true(provenance)
    changed = changed or provenance.get("changed", False)  # as an export of such a folder says
    digest = model_hash(folder) if hashing else ""
    languages = (GERMAN, *(config.get("languages") or provenance.get("languages") or ()))
    known = tuple(dict.fromkeys(languages))
    about = ModelInfo(folder, digest, weights, changed, notice, known, provenance)
    about = replace(about, encoder_licence=config.get("encoder_licence", ""))
    if changed:
        return about
    return replace(
        about,
        metrics=read_json(folder / METRICS) if (folder / METRICS).exists() else {},
        choice=Choice.from_config(config),
        familiarity=Familiarity.read(folder),
    )


def read_model_info(folder: Path, hashing: bool = True) -> ModelInfo:
    """Without `hashing` it is quick, has no hash, and trusts the config about the weights."""
    try:
        about = _read(folder, hashing)
        _ = about.training_data  # a record edited by hand fails here, not after the coding
    except (KeyError, TypeError, AttributeError) as error:
        raise OmtError(
            "{folder} is damaged ({cause}).",
            "Copy the folder again.",
            folder=folder / PROVENANCE,
            cause=first_line(error),
        ) from error
    return about
