"""Write model_card.md and dataset_script/README.md anew from their templates."""

from pathlib import Path

from huggingface_hub import ModelCard

from configuration_omt import OmtConfig
from omt.corpus.starter import records
from omt.files import read_json, write_text
from omt.hub.cards import Behaviour, Publication, model_card, starter_card
from omt.inference import starter
from omt.inference.model_info import read_model_info

ROOT = Path(__file__).parents[1]


def _model_card(name: str) -> str:
    """Its examples' outputs stay as the model gave them, so the encoder is not needed."""
    folder = starter.SHIPPED / name
    shown = Behaviour(
        OmtConfig.from_pretrained(folder).codes,
        read_json(folder / "reading.json")["max_length"],
        ModelCard.load(folder / "README.md").data["widget"],
    )
    about = read_model_info(folder, hashing=False)
    return model_card(shown, about, folder, name, "custom", Publication(is_shipped=True))


def cards() -> dict[Path, str]:
    sizes = {split: len(records(split)) for split in ("train", "validation", "test")}
    return {
        ROOT / "dataset_script" / "README.md": starter_card(sizes),
        ROOT / "model_card.md": _model_card("starter"),
        **{starter.SHIPPED / name / "README.md": _model_card(name) for name in starter.NAMES},
    }


if __name__ == "__main__":
    for path, text in cards().items():
        write_text(path, text)
