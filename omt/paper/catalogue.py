"""Every system as a row of data. Imports nothing heavy, so that listing them is quick."""

from dataclasses import dataclass

from omt.errors import OmtError
from omt.training.recipes import GBERT, GERMAN_BERT

ENCODERS = {
    "bert": GERMAN_BERT,
    "xlm": "FacebookAI/xlm-mlm-ende-1024",
    "distilbert": "distilbert/distilbert-base-german-cased",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "default": GBERT,
}
POOLINGS = ("lhl", "concat4", "min", "max", "mean")
FEATURES = (
    *(f"{unit}-1-{longest}" for unit in ("char", "word") for longest in (2, 3)),
    "fasttext",
    *(f"{encoder}-{pooling}" for encoder in ("bert", "bert-ft") for pooling in POOLINGS),
)
BASELINE = "svm"


@dataclass(frozen=True)
class System:
    name: str
    head: str  # a recipe's name, or fc, sae, svm, balanced-svm
    inputs: tuple[str, ...]  # an encoder for a recipe, else feature sets to fuse
    separate: bool = True  # a motive model and a level model, as in the paper
    blended_with: str = ""


def _combined(head: str, *features: str) -> System:
    return System(f"{head}-{'+'.join(features)}", head, features)


_BERT_FEATURES = ("bert-lhl", "bert-concat4", "bert-ft-lhl", "bert-ft-concat4")
TABLE_8 = (
    *(System(f"st-{encoder}", "paper", (encoder,)) for encoder in ("bert", "xlm", "distilbert")),
    *(_combined("fc", features) for features in _BERT_FEATURES),
    *(_combined("sae", features) for features in (*FEATURES[:5], *_BERT_FEATURES)),
    System(BASELINE, "svm", ("tfidf",), separate=False),
)
_OTHERS = (
    System("st-xlm-roberta", "paper", ("xlm-roberta",)),
    *(_combined("fc", features) for features in FEATURES[5:] if features not in _BERT_FEATURES),
    _combined("sae", "char-1-3", "word-1-2", "bert-ft-lhl"),
    System("svm-char", "balanced-svm", ("char-2-5",), separate=False),
    System("omt", "default", ("default",), separate=False),
    System("omt-blend", "default", ("default",), separate=False, blended_with="svm-char"),
)
SYSTEMS = {system.name: system for system in (*TABLE_8, *_OTHERS)}


def find_system(name: str) -> System:
    """A listed system, or any of fc and sae over feature sets joined by +."""
    if name in SYSTEMS:
        return SYSTEMS[name]
    head, _, features = name.partition("-")
    if head in ("fc", "sae") and set(features.split("+")) <= set(FEATURES):
        return _combined(head, *features.split("+"))
    raise OmtError(
        "There is no system {name!r}.", "For the names, run: omt compare --list", name=name
    )


def find_systems(names: str) -> list[System]:
    """A comma-separated list, in which `paper` stands for Table 8 and `all` for all."""
    groups = {"paper": TABLE_8, "all": tuple(SYSTEMS.values())}
    parts = [name.strip() for name in names.split(",")]
    found = [system for name in parts for system in groups.get(name) or [find_system(name)]]
    return list(dict.fromkeys(found))


def parse_encoders(options: list[str]) -> dict[str, str]:
    """`--encoder NAME` replaces German BERT; `--encoder xlm=NAME` replaces another."""
    encoders = {}
    for option in options:
        role, _, name = option.rpartition("=")
        if role and role not in ENCODERS:
            raise OmtError(
                "--encoder {option}: before the = write one of {choices}.",
                option=option,
                choices=", ".join(ENCODERS),
            )
        if (role := role or "bert") in encoders:
            raise OmtError(
                "--encoder is given more than once for {role}.", "Give it once.", role=role
            )
        encoders[role] = name
    return encoders
