"""A model's licence, which follows both its training data and its encoder."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import ModelCard, hf_hub_download

from omt.errors import OmtError
from omt.files import write_text
from omt.inference.model_info import EncoderTerms, ModelInfo

DATA_LICENCES = {"starter": "apache-2.0", "pse": "cc-by-4.0"}
OTHER_NAME = "see-license-file"
OTHER_TEXT = """\
No open licence is granted for this repository.

Its content is bound by the terms of the data that it comes from, and for a model by those of its
encoder. README.md names both, and NOTICE, where there is one, has the encoder's terms.
Ask the repository's owner before you use or share it.
"""
_PERMISSIVE = ("apache-2.0", "mit", "bsd", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "unlicense")
# The Hub's ids for the licences that suit a model.
_IDS = (
    *_PERMISSIVE,
    *(f"cc-by{terms}-4.0" for terms in ("", "-sa", "-nc", "-nd", "-nc-sa", "-nc-nd")),
    *(f"cc-by{terms}-3.0" for terms in ("", "-sa", "-nc", "-nc-sa", "-nc-nd")),
    *("afl-3.0", "agpl-3.0", "artistic-2.0", "bsl-1.0", "ecl-2.0", "epl-2.0", "eupl-1.1"),
    *("eupl-1.2", "gpl-2.0", "gpl-3.0", "isc", "lgpl-2.1", "lgpl-3.0", "mpl-2.0", "openrail"),
    *("openrail++", "bigscience-openrail-m", "creativeml-openrail-m", "unknown", "other"),
)
# For where the encoder's own card could not be read. The Hub also knows some by the name alone.
_KNOWN = {
    "deepset/gbert-base": "mit",
    "google-bert/bert-base-german-cased": "mit",
    "distilbert/distilbert-base-german-cased": "apache-2.0",
    "FacebookAI/xlm-roberta-base": "mit",
    "FacebookAI/xlm-mlm-ende-1024": "cc-by-nc-4.0",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "apache-2.0",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": "apache-2.0",
}
_NOTICE_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "license.txt", "NOTICE")


class Licence(NamedTuple):
    id: str  # the model's
    encoder: EncoderTerms | None  # None for a model with no encoder

    def write(self, folder: Path, encoder: str) -> None:
        if self.id == "other":
            write_text(folder / "LICENSE", OTHER_TEXT)
        if self.encoder is not None:
            terms = self.encoder["licence"] or "not known to omt-coder"
            text = f"This model is a changed copy of {encoder}, whose licence is {terms}.\n\n"
            write_text(folder / "NOTICE", (text + self.encoder["notice"]).strip() + "\n")


def _text(encoder: str, name: str) -> str:
    with suppress(Exception):  # most encoders lack most of these files, and the Hub may be away
        is_local = Path(encoder).is_dir()
        path = Path(encoder, name) if is_local else Path(hf_hub_download(encoder, name))
        return path.read_text(encoding="utf-8")
    return ""


def encoder_terms(encoder: str) -> EncoderTerms:
    """What an encoder's folder or repository says of its licence."""
    named = None
    if card := _text(encoder, "README.md"):
        with suppress(ValueError):  # its metadata is broken
            named = ModelCard(card, ignore_metadata_errors=True).data.get("license")
    notices = dict.fromkeys(_text(encoder, name).strip() for name in _NOTICE_FILES)
    licence = ", ".join(named) if isinstance(named, list) else named or ""
    return {"licence": licence, "notice": "\n\n".join(filter(None, notices))}


def check_licence(name: str | None) -> None:
    if name is not None and name not in _IDS:
        raise OmtError(
            "--license {name} is no licence id of the Hub.",
            "Choose: {choices}.",
            name=name,
            choices=", ".join(_IDS),
        )


def inherited_terms(about: ModelInfo) -> EncoderTerms:
    """The terms of the encoder under a trained model."""
    base = about.provenance.get("base_model")
    known = next((own for name, own in _KNOWN.items() if base in (name, Path(name).name)), "")
    recorded = about.provenance.get("encoder_terms", {"licence": "", "notice": ""})
    return {
        "licence": recorded["licence"] or about.encoder_licence or known,
        "notice": recorded["notice"],
    }


def licence_for(about: ModelInfo, chosen: str | None = None) -> Licence:
    terms = inherited_terms(about)
    has_encoder, theirs = about.provenance.get("encoder") != "", terms["licence"]
    binds = any(part in theirs for part in ("-nc", "-sa", "-nd", "gpl"))
    if binds and chosen not in (None, theirs, "other"):
        raise OmtError(
            "The model's encoder is under {theirs}, which binds the model too.",
            "Give --license {theirs}, or leave that option out.",
            theirs=theirs,
        )
    usual = "other"  # other data may bind the weights to terms that only the publisher knows
    if about.is_starter_only:
        if theirs in _PERMISSIVE or not has_encoder:
            usual = "apache-2.0"
        elif theirs in _IDS and theirs != "unknown":
            usual = theirs
    return Licence(chosen or usual, terms if has_encoder else None)
