"""`push_to_hub` after training: the finished model alone, by the rules of `omt publish`."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from omt.errors import OmtError
from omt.hub import uploading
from omt.hub.cards import behaviour, write_card
from omt.hub.export import write_form
from omt.hub.repository import Repository, check_id
from omt.inference.loading import load_transformer


class Destination(NamedTuple):
    id: str
    public: bool
    token: str | None


def destination(arguments: Mapping[str, Any], output: Path) -> Destination | None:
    """Where these fields of TrainingArguments want the model. It is checked before training."""
    if not arguments.get("push_to_hub"):
        if named := [name for name in arguments if name.startswith("hub_")]:
            raise OmtError(
                "{named} has no effect without push_to_hub.", "Add that.", named=named[0]
            )
        return None
    for name in ("hub_strategy", "hub_always_push", "hub_revision"):
        if arguments.get(name) not in (None, False, "end"):
            raise OmtError(
                "Only the finished model is pushed, to main.", "Leave out {name}.", name=name
            )
    token = arguments.get("hub_token")
    uploading.check_token(token)
    repo = arguments.get("hub_model_id") or output.resolve().name
    owner = uploading.account(token)  # so that a wrong token shows now
    repo = repo if "/" in repo else f"{owner}/{repo}"
    check_id(repo, "hub_model_id")
    return Destination(repo, arguments.get("hub_private_repo") is False, token)


def push(folder: Path, target: Destination) -> None:
    coder = load_transformer(str(folder), device="cpu")
    with tempfile.TemporaryDirectory() as root:
        staged = Repository.create(Path(root), target.id, "model")
        write_form(coder, "custom", staged.folder)
        write_card(behaviour(coder), coder.about, staged.folder, target.id)
        try:
            uploading.upload([staged], target.public, target.token)
        except OmtError as error:
            again = f"omt publish --model {folder} --repo {target.id}"
            again += " --public" if target.public else ""
            raise OmtError(
                "{problem} The model is saved.",
                "To upload it, run: {again}",
                again=again,
                problem=error.message,
            ) from error
