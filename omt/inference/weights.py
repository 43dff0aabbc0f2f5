"""A model folder's weights, read without torch."""

import hashlib
import json
from pathlib import Path

from omt.errors import OmtError, first_line

WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"


def weight_files(folder: Path) -> list[Path]:
    """The files that transformers would load. Shards left over from an older save are not."""
    if (folder / WEIGHTS).exists():
        return [folder / WEIGHTS]
    if not (folder / SHARD_INDEX).exists():
        return []
    shards = json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"].values()
    return [folder / name for name in sorted({Path(shard).name for shard in shards})]


def _tensor_digests(path: Path) -> dict[str, str]:
    digests = {}
    with path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(min(length, path.stat().st_size)))
        header.pop("__metadata__", None)
        for name, tensor in header.items():
            start, end = tensor["data_offsets"]
            digest = hashlib.sha256(f"{tensor['dtype']} {tensor['shape']}".encode())
            stream.seek(8 + length + start)
            while block := stream.read(min(1 << 20, 8 + length + end - stream.tell())):
                digest.update(block)
            if stream.tell() != 8 + length + end:
                raise ValueError(f"{path.name} is cut short")
            digests[name] = digest.hexdigest()
    return digests


def weights_digest(folder: Path) -> str:
    """SHA-256 of the tensors, however they are sharded. Empty if the folder has none."""
    try:
        tensors = [item for path in weight_files(folder) for item in _tensor_digests(path).items()]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise OmtError(
            "The model {folder} cannot be opened: its weights are damaged ({cause}).",
            "Copy it again in full.",
            folder=folder,
            cause=first_line(error),
        ) from error
    return hashlib.sha256(json.dumps(sorted(tensors)).encode()).hexdigest() if tensors else ""


def private_record(folder: Path, name: str) -> Path:
    """`save_pretrained` puts an underscore before such a name, so Trainer will not upload it."""
    return folder / (name if (folder / name).exists() else f"_{name}")
