"""The static Space that codes answers in the visitor's browser."""

import json
import shutil
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from omt.blanks import FILLERS, MISSING
from omt.files import write_json
from omt.hub.cards import EXAMPLES
from omt.hub.onnx_files import BrowserFiles
from omt.hub.repository import Repository
from omt.inference.transformer import TransformerCoder
from omt.messages import joined
from omt.messages.caveats import FAVOURS_RARE, LIMITS_OF_USE
from omt.scheme import MOTIVES, name_of, split_code

_HERE = Path(__file__).parent
_PAGE_FILES = ("index.html", "style.css", "page.js", "coder.js")


def _texts(coder: TransformerCoder) -> dict[str, Any]:
    """The page's words in both languages, with what the package says of this model."""
    texts = json.loads((_HERE / "texts.json").read_bytes())
    labels = dict.fromkeys((*MOTIVES, *coder.codes))
    for language, own in texts.items():
        own["choice"] = FAVOURS_RARE.text(language) if coder.choice.favours_rare else ""
        own["notice"] = joined(coder.about.caveats).text(language)
        own["names"] = {label: name_of(label).text(language) for label in labels}
        own["limits"] = [limit.text(language) for limit in LIMITS_OF_USE]
    return dict(texts)


def stage_widget(
    root: Path, repo: str, coder: TransformerCoder, source: str, files: BrowserFiles
) -> Repository:
    """`source` is the repository that holds `files`, made from `coder`."""
    staged = Repository.create(root, f"{repo}-widget", "space", "static")
    for name in _PAGE_FILES:
        shutil.copy(_HERE / name, staged.folder)
    weights = coder.choice.weights(coder.codes).tolist()
    quantised = {"size": files.quantised_size, "agreement": files.agreement, "n": files.answers}
    teacher = coder.about.provenance.get("teacher")
    settings = {
        "hub": constants.ENDPOINT,
        "model": repo,
        "source": source,
        "version": coder.about.hash,
        "tokenLimit": coder.limit,
        "fillers": FILLERS,
        "missing": sorted(MISSING),
        "codes": [
            dict(zip(("code", "motive", "level", "weight"), (c, *split_code(c), w), strict=True))
            for c, w in zip(coder.codes, weights, strict=True)
        ],
        "fullSize": files.full_size,
        "quantised": quantised if files.is_quantised else None,
        "student": teacher and {"agreement": teacher["agreement"], "n": teacher["n"]},
        "examples": [text for text, _ in EXAMPLES],
        "texts": _texts(coder),
    }
    write_json(staged.folder / "settings.json", settings)
    staged.write_space_card(
        f"Try [{repo}](https://huggingface.co/{repo}). The model runs in your browser, and no "
        "answer leaves it.",
        models=list(dict.fromkeys([repo, source])),
        short_description="Code an Operant Motive Test answer in your browser",
    )
    return staged
