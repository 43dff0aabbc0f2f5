"""A trained model in the forms that other tools read: custom, stock and ONNX."""

import copy
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import Unigram
from transformers import PreTrainedTokenizerFast

import configuration_omt
import modeling_omt
from omt.errors import OmtError
from omt.files import atomic_folder, write_json, write_text
from omt.hub.cards import behaviour, write_card
from omt.hub.onnx_files import NoOnnx, write_onnx
from omt.hub.twin import NoTwin, open_twin, save_twin
from omt.inference.familiarity import FAMILIARITY
from omt.inference.loading import load_transformer
from omt.inference.model.checkpoints import is_omt_model, save_model
from omt.inference.model.portability import editing, make_portable
from omt.inference.model_info import METRICS, PROVENANCE, ModelInfo, read_model_info
from omt.inference.transformer import TransformerCoder
from omt.inference.weights import SHARD_INDEX, WEIGHTS, weight_files, weights_digest

# With the weights and the records, all that leaves a model folder: no checkpoint, and no log.
SETTINGS_FILES = (
    *("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.txt", "vocab.json", "merges.txt"),
    *("sentencepiece.bpe.model", "spm.model", "spiece.model"),
)
_WHOLE_VOCABULARY = 250_000  # pieces in a multilingual encoder


def _copy(source: Path, folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)


def _write_records(source: Path, about: ModelInfo, folder: Path) -> None:
    """What is known of the weights in `source` also holds for the same model in another form.

    Nothing that comes from the wording of people's answers goes along: neither their digest,
    nor the record of familiar spellings, which gives away names and whole sentences.
    """
    provenance: Any = copy.deepcopy(about.provenance)
    for stage in [provenance.get("data", {}), *provenance.get("earlier_data", [])]:
        if stage.get("kind") != "starter":
            stage.pop("sha256", None)
    if about.changed:
        provenance["changed"] = True
        with editing(folder / "config.json") as config:
            config.update(prior=None, balance=0.0, weights_digest=weights_digest(folder))
    else:
        _copy(source, folder, [METRICS, FAMILIARITY] if about.is_starter_only else [METRICS])
    if "weights_digest" in provenance:  # a record that had none must not gain one unchecked
        provenance["weights_digest"] = weights_digest(folder)
    if provenance:
        write_json(folder / PROVENANCE, provenance)


def _write_custom(coder: TransformerCoder, folder: Path) -> None:
    weights = [path.name for path in weight_files(coder.folder)]
    index = [] if WEIGHTS in weights else [SHARD_INDEX]
    _copy(coder.folder, folder, (*SETTINGS_FILES, *weights, *index))
    for module in (configuration_omt, modeling_omt):
        shutil.copy(str(module.__file__), folder)
    make_portable(folder)
    with editing(folder / "config.json") as config:
        config["auto_map"] = coder.model.config.auto_map


def _write_stock(coder: TransformerCoder, folder: Path) -> None:
    save_twin(coder.model.cpu(), coder.tokenizer, folder)


def _write_onnx(coder: TransformerCoder, folder: Path) -> None:
    write_onnx(coder, folder / "model.onnx")
    tokenizer = Tokenizer.from_str(coder.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(coder.limit)
    tokenizer.save(str(folder / "tokenizer.json"))
    write_json(
        folder / "config.json",
        {
            "codes": coder.codes,
            "notice": coder.about.notice,
            "languages": coder.about.languages,
            **asdict(coder.choice),
        },
    )


def _equip_for_transformers(coder: TransformerCoder, folder: Path) -> None:
    encoder = coder.model.encoder.config
    with editing(folder / "tokenizer_config.json") as tokenizer:
        tokenizer["model_max_length"] = coder.limit  # or truncation=True may cut nothing
        if not getattr(encoder, "type_vocab_size", 0):  # version 4 refuses inputs with no use
            tokenizer["model_input_names"] = ["input_ids", "attention_mask"]
    shutil.copy(Path(__file__).with_name("handler.py"), folder)
    needed = ["torch", "transformers>=4.51,<6"]
    if encoder.model_type == "xlm":
        needed.append("sacremoses")
    write_text(folder / "requirements.txt", "\n".join(needed) + "\n")


def _check_vocabulary(coder: TransformerCoder) -> None:
    """Release 0.1 cut a student's vocabulary down to the pieces of its training answers."""
    config, backend = coder.model.config, getattr(coder.tokenizer, "backend_tokenizer", None)
    is_cut = (
        type(coder.tokenizer) is PreTrainedTokenizerFast
        and isinstance(getattr(backend, "model", None), Unigram)
        and config.pooling == "mean"
        and len(coder.tokenizer) < _WHOLE_VOCABULARY
    )
    if is_cut and not coder.about.is_starter_only:
        raise OmtError(
            "The vocabulary of {folder} shows which word pieces its training answers had, so it "
            "cannot be exported or published.",
            "Make the student again with omt distill.",
            folder=coder.folder,
        )


def write_form(coder: TransformerCoder, form: str, folder: Path) -> None:
    """Fill `folder` with the model in one form, and its records."""
    _check_vocabulary(coder)
    {"custom": _write_custom, "stock": _write_stock, "onnx": _write_onnx}[form](coder, folder)
    _write_records(coder.folder, coder.about, folder)
    if form != "onnx":
        _equip_for_transformers(coder, folder)


def load_either_form(folder: Path, scratch: Path) -> TransformerCoder:
    """An OmtForMotiveLevel, from its own folder or from its twin's by way of `scratch`."""
    about = read_model_info(folder)
    if about.weights and not is_omt_model(str(folder)):
        rebuilt = Path(tempfile.mkdtemp(dir=scratch))
        save_model(*open_twin(folder), rebuilt)
        _write_records(folder, about, rebuilt)
        folder = rebuilt
    return load_transformer(str(folder))


def export(model: str, form: str, output: Path) -> None:
    coder = load_transformer(model)
    source = output.name if output.is_absolute() else output.as_posix()
    with atomic_folder(output) as folder:
        try:
            write_form(coder, form, folder)
        except NoTwin as error:
            raise OmtError(
                "{error}", "Use the model as it is, or --format onnx.", error=error.message
            ) from error
        except NoOnnx as error:
            raise OmtError(
                "{error}", "For other tools there is also --format stock.", error=error.message
            ) from error
        write_card(behaviour(coder), coder.about, folder, source, form)
