"""Put a trained starter model's adapter and records into the package. `make starter` runs this."""

import argparse
import shutil
from pathlib import Path

from huggingface_hub import snapshot_download

from omt.files import atomic_folder, digest_files, write_json
from omt.hub.cards import Publication, behaviour, write_card
from omt.inference import starter
from omt.inference.loading import load_transformer

ENCODER_FILES = (
    *("config.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("tokenizer.json", "vocab.txt", "model.safetensors"),
)
RECORDS = ("provenance.json", "metrics.json", "familiarity.json", "training_texts.local")


def pack(trained: Path, name: str) -> Path:
    coder = load_transformer(str(trained))
    encoder = coder.about.provenance.get("base_model")
    if not (encoder and coder.about.is_starter_only and (trained / "adapter").is_dir()):
        raise SystemExit(f"{trained} is no adapter over a Hub encoder, trained on starter alone.")
    snapshot = Path(snapshot_download(encoder, allow_patterns=list(ENCODER_FILES)))
    files = [snapshot / file for file in ENCODER_FILES if (snapshot / file).exists()]
    with atomic_folder(starter.SHIPPED / name) as folder:
        for path in (*(trained / "adapter").iterdir(), *(trained / file for file in RECORDS)):
            shutil.copyfile(path, folder / path.name)
        source = {
            "id": encoder,
            "revision": snapshot.name,
            "bytes": sum(path.stat().st_size for path in files),
            "sha256": {path.name: digest_files([path]) for path in files},
        }
        write_json(folder / starter.ENCODER, source)
        write_card(
            behaviour(coder), coder.about, folder, name, "custom", Publication(is_shipped=True)
        )
    return starter.SHIPPED / name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trained", type=Path, help="the folder that train.py wrote")
    parser.add_argument("name", choices=starter.NAMES)
    arguments = parser.parse_args()
    print("Wrote", pack(arguments.trained, arguments.name))
