"""ModelInfo: what a model folder says about itself. Its records are read here alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from omt.data.corpus import DESCRIPTIONS
from omt.engines.choice import Choice
from omt.engines.familiarity import Familiarity
from omt.engines.language import GERMAN
from omt.errors import OmtError, first_line
from omt.io.files import FORMAT_VERSION, digest_files, read_json
from omt.io.weights import weights_digest

PROVENANCE = "provenance.json"
METRICS = "metrics.json"
MODEL_FORMAT = 2  # the newest config.json; configuration_omt says the same, but needs transformers

_UNRECORDED = "data that the model folder does not record"

LIMITS_OF_USE = (
    "For research on groups only. Not for hiring, admission, diagnosis or any other decision "
    "about a person. It measures nothing about mental health.",
    "Check it against human coding of a random sample of your own answers before you publish.",
    "Writing style sways the model, so dialect and second-language writers may be coded worse.",
    "Scoring identifiable people is profiling under the GDPR, and the EU AI Act counts uses in "
    "education and employment as high-risk.",
)
NOTICES = {
    "starter": "This model learnt from the starter corpus, which is model-written and "
    "model-labelled. It is a demonstration, not a validated instrument.",
    "pse": "This model learnt from Picture Story Exercise sentences. "
    "Its scores there say nothing about its accuracy on OMT answers.",
}
CHANGED = (
    "These weights were changed outside omt-coder and not evaluated. "
    "No score or calibration of the original model holds for them."
)


class Stage(TypedDict):
    """One corpus that a model learnt from."""

    kind: str
    description: str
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
    def training_data(self) -> str:
        described = [stage["description"] for stage in self.stages]
        if not described:  # such as after a stock Trainer, which keeps only the config's notice
            earlier = [DESCRIPTIONS[kind] for kind, text in NOTICES.items() if text in self.notice]
            described = [*earlier, _UNRECORDED]
        return "; then ".join(described)


def notices_for(training_data: Iterable[str]) -> list[str]:
    """The warnings that go with these descriptions of training data."""
    described = " ".join(training_data)
    return [notice for kind, notice in NOTICES.items() if DESCRIPTIONS[kind] in described]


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
    kept["earlier_data"] = [*_stages(provenance), {"kind": "unknown", "description": _UNRECORDED}]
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
    if changed:
        return about
    return replace(
        about,
        metrics=read_json(folder / METRICS) if (folder / METRICS).exists() else {},
        choice=Choice.from_config(config),
        familiarity=Familiarity.read(folder),
    )


def read_about(folder: Path, hashing: bool = True) -> ModelInfo:
    """Without `hashing` it is quick, has no hash, and trusts the config about the weights."""
    try:
        about = _read(folder, hashing)
        _ = about.training_data  # a record edited by hand fails here, not after the coding
    except (KeyError, TypeError, AttributeError) as error:
        raise OmtError(
            f"{folder / PROVENANCE} is damaged ({first_line(error)}). Copy the folder again."
        ) from error
    return about
