"""The ready models. The package has their adapters and records; the Hub has their encoders."""

import logging
import shutil
from pathlib import Path

from omt.errors import OmtError, first_line
from omt.files import atomic_folder, digest_files, read_json, write_json, writing
from omt.inference.weights import WEIGHTS, weights_digest
from omt.messages import Message

logger = logging.getLogger(__name__)

NAMES = ("starter", "starter-multilingual")
SHIPPED = Path(__file__).parent  # has a folder for each name
ENCODER = "encoder.json"  # the encoder's Hub id, revision and size, and its files' digests
RECORDS = ("metrics.json", "familiarity.json", "training_texts.local", "README.md", "NOTICE")
CACHE = "omt-coder"  # under Hugging Face's folder of assets

_ELSEWHERE = Message("To use another disk, set HF_HOME.")


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    encoder = read_json(SHIPPED / name / ENCODER)
    repo, size = encoder["id"], f"{encoder['bytes'] / 1e6:,.0f} MB"
    logger.info(
        Message(
            "Setting up the model {name}, once.",
            "It needs {repo} ({size}) from the Hub.",
            name=name,
            repo=repo,
            size=size,
        )
    )
    for file, digest in encoder["sha256"].items():
        try:
            path = Path(hf_hub_download(repo, file, revision=encoder["revision"]))
        except Exception as error:  # the client raises its own types, and its HTTP library's
            raise OmtError(
                "The model {name} needs {repo} ({size}) from the Hugging Face Hub, and the "
                "download failed: {cause}",
                "Check the network and the free disk space, and try again. {elsewhere}",
                name=name,
                repo=repo,
                size=size,
                cause=first_line(error),
                elsewhere=_ELSEWHERE,
            ) from error
        if digest_files([path]) != digest:
            raise OmtError(
                "{path} is not the file that the model {name} was trained over.",
                "Delete {folder}, and try again.",
                path=path,
                name=name,
                folder=path.parents[2],
            )
    return path.parent


def _build(name: str, folder: Path) -> None:
    encoder = _download(name)
    from omt.inference.model.adapters import merge_adapter

    with atomic_folder(folder) as scratch:
        merge_adapter(SHIPPED / name, str(encoder), scratch)
        for record in RECORDS:
            shutil.copyfile(SHIPPED / name / record, scratch / record)
        provenance = read_json(SHIPPED / name / "provenance.json")
        provenance["weights_digest"] = weights_digest(scratch)
        write_json(scratch / "provenance.json", provenance)


def _is_whole(folder: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(folder / WEIGHTS, "numpy"):  # this checks the file's length
            pass
    except (OSError, SafetensorError):
        return False
    return all((folder / file).exists() for file in ("config.json", "tokenizer.json", *RECORDS))


def starter_model(name: str = "starter") -> Path:
    """The folder of a ready model, for `pipeline`, `from_pretrained` and `omt.load`.

    The first call downloads the encoder, and merges our adapter into it.

    Args:
        name: "starter" for German, or "starter-multilingual".
    """
    from filelock import FileLock, Timeout
    from huggingface_hub import constants

    if name not in NAMES:
        raise OmtError(
            "There is no ready model {name!r}.",
            "Choose from {choices:, }.",
            name=name,
            choices=list(NAMES),
        )
    version = digest_files(sorted((SHIPPED / name).iterdir()))[:12]
    folder = Path(constants.HF_ASSETS_CACHE) / CACHE / version / name
    if _is_whole(folder):
        return folder
    try:
        with writing(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder.with_suffix(".lock"))
            try:
                lock.acquire(blocking=False)
            except Timeout:
                logger.warning(
                    Message("Waiting for another process, which is setting up {name}.", name=name)
                )
                lock.acquire()
        try:
            if not _is_whole(folder):
                _build(name, folder)
        finally:
            lock.release()
    except OmtError as error:
        if str(folder) not in str(error):
            raise
        raise OmtError("{error} {elsewhere}", error=error.message, elsewhere=_ELSEWHERE) from error
    return folder
