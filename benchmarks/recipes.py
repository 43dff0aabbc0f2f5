"""The dev scores behind the default recipe. Each variant changes one thing; no test row is used."""

import argparse
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omt.data.corpora import load_corpus
from omt.data.corpus import DEFAULT_SEED
from omt.systems.catalogue import ENCODERS
from omt.training.fitting import fit
from omt.training.recipes import RECIPES, Recipe

_PROXY = {"encoder": ENCODERS["distilbert"], "frozen_layers": 0.5}  # a third of BERT's time
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no-adjustment": {"balance": 0},
    "cased": {"fold_case": False},
    "gbert": asdict(RECIPES["gbert"]),
    "proxy": _PROXY,
    "proxy-additive": {**_PROXY, "interaction": False},
    "proxy-additive-5-epochs": {**_PROXY, "interaction": False, "epochs": 5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="as for omt train --data")
    parser.add_argument("variants", nargs="+", choices=VARIANTS)
    arguments = parser.parse_args()
    corpus = load_corpus(arguments.data).with_splits()
    for name in arguments.variants:
        recipe = Recipe().changed(VARIANTS[name])
        with tempfile.TemporaryDirectory() as work:
            log = fit(
                corpus.part("train"), corpus.part("dev"), recipe, Path(work), DEFAULT_SEED
            ).log
        print(f"{name}: dev macro F1 {log['dev_macro_f1']:.3f}", flush=True)


if __name__ == "__main__":
    main()
