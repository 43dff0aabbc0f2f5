"""How each command's time and memory grow with the answers, the columns and the repeats of an id.

The model is a small word SVM, so that the work around it shows. Times are CPU seconds, after a
small run that pays for the imports. Each command has its own process, and so its own peak memory.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import machine
from omt import Study
from omt.cli.main import app
from omt.corpus import Row
from omt.files.tables import Sheet, write_table
from omt.jobs.sources import load_corpus
from omt.metrics.display import markdown_table

PICTURES = 20
COMMANDS = {
    "code to CSV": "code in.csv --model MODEL --output coded.csv",
    "code to a study": "code in.csv --model MODEL --output s.omt",
    "review": "review s.omt --output r.xlsx --below 0",
    "review --apply": "review s.omt --apply human.csv",
    "score a study": "score s.omt --output persons.csv",
    "score a table": "score coded.csv --output from-table.csv",
    "agreement": "agreement coded.csv human.csv",
    "estimate": "estimate s.omt --output figures.csv",
    "report": "report s.omt --output r.html",
    "code from xlsx": "code in.xlsx --model MODEL --output from-xlsx.csv",
}
TRAINING = "train --system svm --data rows.csv --output svm"
Text = Callable[[int], str]


def long(size: int, text: Text) -> Sheet:
    rows = [(n, n // PICTURES, n % PICTURES, text(n)) for n in range(size)]
    return Sheet(("id", "participant", "picture", "text"), rows)


def one_id(size: int, text: Text) -> Sheet:
    return Sheet(("id", "participant", "text"), [(7, 7, text(n)) for n in range(size)])


def wide(size: int, text: Text, pictures: int = PICTURES) -> Sheet:
    names = [f"OM{picture:04}_01" for picture in range(pictures)]
    rows = [
        [str(p), *map(text, range(p * pictures, (p + 1) * pictures))]
        for p in range(size // pictures)
    ]
    return Sheet(["CASE", *names], rows)


def more_columns(size: int, text: Text) -> Sheet:
    return wide(size, text, pictures=max(2, size // 100))


SHAPES = {"long": long, "wide": wide, "columns": more_columns, "one id": one_id}


def _run(command: str, folder: Path) -> tuple[float, float]:
    for place in (folder / "small", folder):
        start = time.process_time()
        with chdir(place), redirect_stderr(StringIO()), redirect_stdout(StringIO()):
            app(command.split(), standalone_mode=False)
    return time.process_time() - start, machine.peak_gigabytes()


def _small_model(folder: Path, rows: list[Row]) -> Path:
    write_table(folder / "rows.csv", Sheet(("text", "code"), [(r.text, r.label) for r in rows]))
    with chdir(folder), redirect_stderr(StringIO()), redirect_stdout(StringIO()):
        app(TRAINING.split(), standalone_mode=False)
    return folder / "svm"


def _prepare(folder: Path, sheet: Sheet, with_xlsx: bool) -> None:
    """The input, and a human's codes for every tenth answer."""
    for name in ("in.csv", *["in.xlsx"] * with_xlsx):
        write_table(folder / name, sheet)
    with Study.read(folder / "in.csv") as study:
        tenth = (answer for answer in study.store.answers() if answer.number % 10 == 0)
        codes = ((a.id, a.text, ("A1", "L2", "M4")[a.number % 3]) for a in tenth)
        write_table(folder / "human.csv", Sheet(("id", "text", "code"), codes))


def _measure(shape: str, size: int, model: Path, text: Text) -> Iterator[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        for folder, count in ((Path(name, "small"), 200), (Path(name), size)):
            _prepare(folder, SHAPES[shape](count, text), shape == "long")
            (folder / "MODEL").symlink_to(model)
        for command in _commands(shape).values():
            with machine.own_process() as pool:
                yield pool.submit(_run, command, Path(name)).result()


def _commands(shape: str) -> dict[str, str]:
    return {name: line for name, line in COMMANDS.items() if shape == "long" or "xlsx" not in name}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=12_000, help="and ten times as many")
    parser.add_argument("--only", choices=SHAPES, action="append")
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", **machine.QUIET)
    corpus = load_corpus("starter").rows
    texts, scratch = [row.text for row in corpus], tempfile.TemporaryDirectory()
    model = _small_model(Path(scratch.name), corpus[:500])
    sizes = (arguments.answers, 10 * arguments.answers)
    print(f"{machine.describe()}; {sizes[0]:,} and {sizes[1]:,} answers")

    def text(n: int) -> str:
        return f"{texts[n % len(texts)]} {n}"

    for shape in arguments.only or SHAPES:
        runs = [list(_measure(shape, size, model, text)) for size in sizes]
        rows = [
            (name, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}", f"{low:.2f}", f"{high:.2f}")
            for name, (few, low), (many, high) in zip(_commands(shape), *runs, strict=True)
        ]
        columns = (shape, "seconds", "for 10 times", "ratio", "peak GB", "for 10 times")
        print(f"\n{markdown_table(columns, rows)}", flush=True)


if __name__ == "__main__":
    main()
