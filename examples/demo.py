"""The starter model with Hugging Face's own tools. `make demo` runs this."""

import shutil
from pathlib import Path

import evaluate
from transformers import pipeline

import omt
from omt.cli.console import console
from omt.files import atomic_folder
from omt.metrics.omt_metric import METRIC_FILE

FOLDER = Path("runs/demo")
ANSWERS = [
    "sie will ihrer freundin nah sein, geborgen und glücklich",
    "Er darf in der Prüfung keinen Fehler machen. Angespannt.",
    "sagt den anderen, wo es langgeht, und duldet keinen widerspruch",
]


def main() -> None:
    if FOLDER.exists():
        print(f"Using the model that is in {FOLDER}. Delete it to get the starter model anew.")
    else:
        ready = omt.starter_model()
        with atomic_folder(FOLDER) as folder:
            shutil.copytree(ready, folder, dirs_exist_ok=True)

    coder = pipeline("text-classification", model=str(FOLDER), truncation=True)
    for answer, found in zip(ANSWERS, coder(ANSWERS), strict=True):
        print(f"{found['label']:2}  {found['score']:.2f}  {answer}")

    test = omt.load_dataset("starter")["test"]
    print(f"Coding the {len(test):,} test answers ...", flush=True)
    codes = [found.code for found in omt.load(FOLDER).predict(test["text"], any_language=True)]
    scores = evaluate.load(METRIC_FILE).compute(predictions=codes, references=test["code"])
    print(f"macro F1 {scores['macro_f1']:.3f} on model-written answers; that is not OMT accuracy")


if __name__ == "__main__":
    with console():
        main()
