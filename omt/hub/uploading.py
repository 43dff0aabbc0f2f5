"""Upload staged repositories, each in one commit."""

import logging
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError

from omt import __version__
from omt.errors import OmtError, first_line
from omt.hub.licences import OTHER_TEXT
from omt.hub.repository import Repository
from omt.messages import Message, joined

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_BUSY, _PAUSES = (429, 503), (2, 10, 30, 120)  # seconds
_NO_ROOM = re.compile(r"quota|storage|no room", re.IGNORECASE)
_AGAIN = Message("Its old version is untouched, and it is safe to try again.")
# What an earlier upload may have left. Anything else is the owner's and stays.
_OURS = (
    *("data/*", "onnx/*", "*.safetensors", "*.index.json", "pytorch_model*.bin"),
    *("metrics.json", "provenance.json", "familiarity.json", "training_texts.local", "*_omt.py"),
    *("tokenizer*.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.*", "merges.txt", "*.model", "LICENSE"),
)


def check_token(token: str | None = None) -> None:
    if not (token or get_token()):
        raise OmtError(
            "There is no Hugging Face token.",
            "Run `hf auth login` or set HF_TOKEN, with write access. --dry-run FOLDER needs none.",
        )


def account(token: str | None) -> str:
    try:
        return str(HfApi(token=token).whoami()["name"])
    except Exception as error:  # the client raises its own types, and those of its HTTP library
        raise OmtError(
            "The Hub did not say whose token this is ({cause}).",
            "Check the token and the network, or name the repository as OWNER/NAME.",
            cause=first_line(error),
        ) from error


def _refusal(error: BaseException | None) -> HfHubHTTPError | None:
    """The client wraps some of the Hub's refusals, and passes on others."""
    while error is not None and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return error


@contextmanager
def _talking_about(repo: Repository) -> Iterator[None]:
    try:
        yield
    except OmtError:
        raise
    except Exception as error:
        if not (cause := _refusal(error)):
            raise OmtError(
                "The Hub could not be reached for {id} ({cause}).",
                "Check the network. {again}",
                id=repo.id,
                cause=first_line(error),
                again=_AGAIN,
            ) from error
        status, fixes = cause.response.status_code, []
        if _NO_ROOM.search(cause.server_message or "") or status in (402, 413):
            fixes = [
                Message(
                    "The account's storage is full: delete something there, or raise its quota."
                )
            ]
        elif status in _BUSY:
            fixes = [Message("It is busy, so wait a few minutes.")]
        elif status in (401, 403):
            fixes = [Message("Check that the token may write to that account.")]
        reason = cause.server_message or Message("no reason given")
        refused = Message(
            "The Hub refused {id} (HTTP {status:d}, {reason}).",
            id=repo.id,
            status=status,
            reason=reason,
        )
        raise OmtError(joined([refused, *fixes, _AGAIN])) from error


def _patiently(repo: Repository, call: Callable[[], Result]) -> Result:
    """Try again while the Hub says that it is busy."""
    with _talking_about(repo):
        for pause in _PAUSES:
            try:
                return call()
            except Exception as error:
                refusal = _refusal(error)
                if not refusal or refusal.response.status_code not in _BUSY:
                    raise
                asked = refusal.response.headers.get("Retry-After", "")
                seconds = min(int(asked), _PAUSES[-1]) if asked.isdecimal() else pause
                logger.warning(
                    Message("The Hub is busy. Trying again in {seconds} s.", seconds=seconds)
                )
                time.sleep(seconds)
        return call()


def _prepare(api: HfApi, repo: Repository, public: bool) -> list[str]:
    """Make sure that the repository exists, and list its files."""
    api.create_repo(
        repo.id, repo_type=repo.type, private=not public, exist_ok=True, space_sdk=repo.sdk
    )
    info: Any = api.repo_info(repo.id, repo_type=repo.type)
    if not public and not info.private:
        raise OmtError(
            "{id} exists and is public, so nothing was uploaded to it.",
            "Add --public, make it private on the Hub, or choose another --repo.",
            id=repo.id,
        )
    if public and info.private:
        logger.warning(
            Message("{id} stays private. Change that in its settings on the Hub.", id=repo.id)
        )
    return [sibling.rfilename for sibling in info.siblings or []]


def _has_owners_licence(api: HfApi, repo: Repository) -> bool:
    with tempfile.TemporaryDirectory() as cache:
        path = api.hf_hub_download(repo.id, "LICENSE", repo_type=repo.type, cache_dir=cache)
        return Path(path).read_bytes() != OTHER_TEXT.encode()


def _commit(api: HfApi, repo: Repository, present: Sequence[str]) -> None:
    spared = ["LICENSE"] if "LICENSE" in present and _has_owners_licence(api, repo) else []
    api.upload_folder(
        repo_id=repo.id,
        repo_type=repo.type,
        folder_path=repo.folder,
        ignore_patterns=spared,
        delete_patterns=[pattern for pattern in _OURS if pattern not in spared],
        commit_message=f"Publish with omt-coder {__version__}",
    )


def upload(repositories: Sequence[Repository], public: bool, token: str | None = None) -> None:
    api = HfApi(token=token)
    # Settle who can see each one before any file is sent.
    present = [_patiently(repo, partial(_prepare, api, repo, public)) for repo in repositories]
    for repo, files in zip(repositories, present, strict=True):
        _patiently(repo, partial(_commit, api, repo, files))
        logger.info(Message("Published {type} {id}", type=repo.type, id=repo.id))
