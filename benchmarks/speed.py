"""Print the tables of docs/speed.md and draw its plot. Run it on a quiet machine."""

import argparse
import os
import random
import tempfile
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import coding_speed
import machine
import training_speed
from omt.blanks import is_empty
from omt.cli import main as cli
from omt.jobs.sources import load_corpus


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="runs/demo", help="a folder trained on the starter corpus")
    add("--student", action="append", default=[], help="a folder from omt distill; repeatable")
    add("--plot", type=Path, default=Path("runs/speed.png"))
    add("--device", default="cpu", help="for coding; on a GPU the peers run in float16")
    add("--training", action="store_true", help="time training in place of coding")
    add("--repeats", type=int, default=3)
    add("--sample", type=int, default=192, help="answers on which the slow paths are timed")
    add("--scored", type=int, help="test answers to score; by default all")
    return parser.parse_args()


def _prepare(model: str, work: Path) -> None:
    """Write the models that it is compared with."""

    def omt(*arguments: object) -> None:
        with suppress(SystemExit), redirect_stdout(StringIO()):
            cli.main([str(argument) for argument in arguments])
        assert Path(str(arguments[-1])).exists()

    omt("train", "--system", "svm-char", "--output", work / "svm")
    omt("export", "--model", model, "--format", "stock", "--output", work / "twin")


def main() -> None:
    given = _arguments()
    os.environ.update(machine.QUIET)
    if given.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    corpus = load_corpus("starter")
    print(f"{machine.describe()}. Medians of {given.repeats} runs.\n", flush=True)
    if given.training:
        train = random.Random(0).sample(corpus.part("train"), 6 * training_speed.BATCH_SIZE)
        print(training_speed.run(train, given.repeats))
        return
    rows = [row for row in corpus.part("test") if not is_empty(row.text)][: given.scored]
    with tempfile.TemporaryDirectory() as name:
        with machine.own_process() as pool:
            pool.submit(_prepare, given.model, Path(name)).result()
        results = coding_speed.measure(
            given.model, given.student, Path(name), rows, given.device, given.sample, given.repeats
        )
    coding_speed.plot(
        results, given.plot, f"{os.cpu_count()} cores" if given.device == "cpu" else given.device
    )
    print(coding_speed.table(results))


if __name__ == "__main__":
    main()
