"""What a command costs besides its model: starting, and reading, tokenising and writing."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from omt.io.writing import Sheet, write_table
from omt.metrics.display import markdown_table

PICTURES = 20
_FEW = 60  # answers
_MOODS = ("froh", "stolz", "ruhig", "nervös")

# Runs `omt` once for each list of arguments. It needs nothing that an older checkout lacks.
_RUNNER = """
import json, sys, time
start = time.perf_counter()
from omt.cli.main import main
seconds = []
for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments)
    except SystemExit as stop:
        assert not stop.code
    seconds.append(time.perf_counter() - start)
    start = time.perf_counter()
has_torch = "torch" in sys.modules
from machine import peak_gigabytes
print(json.dumps([seconds, peak_gigabytes(), has_torch]))
"""


def _run(checkout: Path, work: Path, commands: list[str]) -> tuple[list[float], float, bool]:
    """Each command's seconds in one new process, its peak memory, and whether it took torch."""
    path = os.pathsep.join([str(checkout.resolve()), str(Path(__file__).resolve().parent)])
    done = subprocess.run(
        [sys.executable, "-c", _RUNNER, json.dumps([command.split() for command in commands])],
        cwd=work,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{commands} failed in {checkout}:\n{done.stderr}")
    for output in work.glob("out*"):
        output.unlink()
    return tuple(json.loads(done.stdout.splitlines()[-1]))


def _write_answers(path: Path, texts: list[str], count: int) -> None:
    rows = ((n, n // PICTURES, n % PICTURES, f"{texts[n % len(texts)]} {n}") for n in range(count))
    write_table(path, Sheet(("id", "participant", "picture", "text"), rows))


def save_tiny(model: str, folder: Path) -> None:
    """One layer of width 16, under the model's own tokenizer."""
    from transformers import AutoConfig, AutoTokenizer

    from omt import OmtConfig, OmtForMotiveLevel
    from omt.model.checkpoints import save_model

    tokenizer = AutoTokenizer.from_pretrained(model)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 1}
    encoder = AutoConfig.for_model("bert", vocab_size=len(tokenizer), num_hidden_layers=1, **shape)
    save_model(OmtForMotiveLevel(OmtConfig(encoder)), tokenizer, folder)


def around(
    checkouts: dict[str, Path], work: Path, texts: list[str], size: int, repeats: int
) -> str:
    _write_answers(work / "few.csv", texts, _FEW)
    _write_answers(work / "many.csv", texts, size)
    commands = [
        f"code {name}.csv --model tiny --output out{number}.csv"
        for number, name in enumerate(["many", "few", "many"])  # the first pays for imports
    ]
    # In turns, so that a slow minute hits all alike.
    turns = [[_run(path, work, commands) for path in checkouts.values()] for _ in range(repeats)]
    results = [
        (
            size / median(many for (_, _, many), _, _ in runs),
            (size - _FEW) / median(many - few for (_, few, many), _, _ in runs),
            median(peak for _, peak, _ in runs),
        )
        for runs in zip(*turns, strict=True)
    ]
    slow, slow_net, _ = results[0]
    rows = [
        (name, f"{r:,.0f}", f"{r / slow:.1f}", f"{net:,.0f}", f"{net / slow_net:.1f}", f"{gb:.2f}")
        for name, (r, net, gb) in zip(checkouts, results, strict=True)
    ]
    columns = ("Answers/s", "Times the first", "Without loading", "Times the first", "Peak GB")
    return markdown_table(("Version", *columns), rows)


def start_up(checkouts: dict[str, Path], work: Path, repeats: int) -> str:
    """The first checkout runs with a torch model, as the yardstick. The last one runs the rest."""
    plain = [
        f"Sie ist {word} und möchte etwas erreichen, weil es ihr wichtig ist." for word in _MOODS
    ]
    _write_answers(work / "few.csv", plain, _FEW)
    _write_answers(work / "mixed.csv", ["she wants to win the race", *plain], _FEW)
    labels = [(n, ("A1", "L2", "M3")[n % 3]) for n in range(_FEW)]
    write_table(work / "human.csv", Sheet(("id", "code"), labels))
    (older, yardstick), ours = next(iter(checkouts.items())), [*checkouts.values()][-1]
    _run(ours, work, ["code few.csv --model svm --output coded.csv"])
    code = "code few.csv --output out.csv --model"
    cases = {
        f"`code`, torch model ({older})": (yardstick, f"{code} tiny"),
        "`code`, ONNX model": (ours, f"{code} onnx"),
        "`code`, `svm-char`": (ours, f"{code} svm"),
        "`code`, ONNX model, some English": (ours, "code mixed.csv --output out.csv --model onnx"),
        "`score`": (ours, "score coded.csv --output out.csv"),
        "`review`": (ours, "review coded.csv --output out.xlsx"),
        "`agreement`": (ours, "agreement coded.csv human.csv"),
        "`estimate`": (ours, "estimate coded.csv --output out.csv"),
        "`report`": (ours, "report coded.csv --output out.html"),
    }
    costs = {}
    for name, (checkout, command) in cases.items():
        runs = [_run(checkout, work, [command]) for _ in range(repeats)]
        costs[name] = median(run[0][0] for run in runs), median(run[1] for run in runs), runs[0][2]
    slow, large, _ = next(iter(costs.values()))
    rows = [
        (name, f"{s:.1f}", f"{s / slow:.0%}", f"{gb:.2f}", f"{gb / large:.0%}", "yes" * has_torch)
        for name, (s, gb, has_torch) in costs.items()
    ]
    columns = ("Command", "Seconds", "Of the first", "Peak GB", "Of the first", "Imports torch")
    return markdown_table(columns, rows)
