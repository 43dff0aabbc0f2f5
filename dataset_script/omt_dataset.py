"""A `datasets` builder for GermEval 2020 Task 1, subtask 2. Needs only `datasets`.

    python THIS_FILE GERMEVAL_FOLDER_OR_ZIP OUTPUT_FOLDER

writes a Parquet file for each split. In Python, use `build(path)`. With no path, it builds
the model-written, model-labelled starter corpus from the folder `starter` beside this file.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import datasets

MOTIVES = ("0", "A", "L", "M", "F")
LEVELS = ("0", "1", "2", "3", "4", "5")
CODES = ("0", *(motive + level for motive in MOTIVES[1:] for level in LEVELS[1:]))
HUB_SPLITS = {"train": "train", "dev": "validation", "test": "test"}
STARTER = Path(__file__).with_name("starter")
_PASSES = (1, 2, 3)
_PASS_COLUMNS = [f"{choice}_{number}" for number in _PASSES for choice in ("code", "second")]
_SECOND_SHARE = 0.3  # of a pass's weight, where it names a second choice

# Tables 3 to 5 of Villatoro-Tello et al. (2022): each motive's count at levels 0 to 5.
PAPER_COUNTS = {
    "train": {
        "0": (7610, 0, 1, 1, 2, 4),
        "A": (13, 2838, 9574, 1362, 7556, 6798),
        "M": (21, 9482, 6870, 10797, 27175, 14251),
        "L": (6, 2396, 12863, 6289, 7544, 3747),
        "F": (8, 1766, 5539, 4302, 9059, 9313),
    },
    "dev": {
        "0": (1004, 0, 0, 0, 0, 0),
        "A": (0, 386, 1198, 169, 939, 855),
        "M": (4, 1203, 886, 1321, 3335, 1787),
        "L": (0, 295, 1531, 833, 951, 493),
        "F": (0, 200, 647, 541, 1121, 1201),
    },
    "test": {
        "0": (963, 0, 0, 0, 0, 1),
        "A": (0, 367, 1182, 164, 936, 888),
        "M": (0, 1224, 821, 1383, 3396, 1766),
        "L": (0, 315, 1525, 815, 906, 437),
        "F": (1, 192, 715, 555, 1109, 1239),
    },
}
_FILE_NAME = re.compile(r"psychopred_task2_(train|dev|test)_(texts|labels)\.tsv")
_MAX_FILE_BYTES = 500_000_000


class GermEvalError(ValueError):
    """The files are not as expected. The message says where, and what to do."""


class Example(NamedTuple):
    id: str
    text: str
    motive: str  # "" if unknown, as is the level
    level: str
    more: dict[str, Any] | None = None  # the starter corpus's further columns


def _find_files(source: Path) -> dict[tuple[str, ...], tuple[str, bytes]]:
    """The name and bytes of each file, by split and kind, from anywhere in a folder or zip."""
    found: dict[tuple[str, ...], tuple[str, bytes]] = {}

    def add(name: str, size: int, member: Any) -> None:
        match = _FILE_NAME.fullmatch(Path(name).name.lower())
        if not match:
            return
        if size > _MAX_FILE_BYTES:
            raise GermEvalError(f"{name} is past the limit of 500 MB. Download it again.")
        first, content = found.setdefault(match.groups(), (name, member.read_bytes()))
        if first != name and content != member.read_bytes():
            raise GermEvalError(f"{first} and {name} differ. Keep one of them.")

    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file():
                add(str(path), path.stat().st_size, path)
        return found
    try:
        with zipfile.ZipFile(source) as archive:
            for info in archive.infolist():
                member = zipfile.Path(archive, info.filename)
                add(f"{source}/{info.filename}", info.file_size, member)
    except (zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise GermEvalError(f"{source} is no folder or readable zip ({error}).") from error
    return found


def _fields(name: str, content: bytes, repairs: Counter[str]) -> dict[str, tuple[int, list[str]]]:
    """Each line's number and fields, by id. Quotation marks mean nothing; backslash escapes."""
    records: dict[str, tuple[int, list[str]]] = {}
    for number, raw in enumerate(content.split(b"\n"), 1):
        line = raw.decode("utf-8-sig", "replace").removesuffix("\r")
        if number == 1 or not line.strip():
            continue
        repairs["lines with undecodable bytes, kept"] += "\ufffd" in line
        fields = [""]
        for part in re.findall(r"\\.?|\t|[^\\\t]+", line, re.DOTALL):
            if part == "\t":
                fields.append("")
            else:
                fields[-1] += part[-1] if part[0] == "\\" else part
        key = fields[0].strip()
        if key in records:
            raise GermEvalError(
                f"{name}, row {number}: the id is also in row {records[key][0]}. Remove one."
            )
        records[key] = number, fields[1:]
    return records


def _label(name: str, number: int, fields: list[str], repairs: Counter[str]) -> tuple[str, str]:
    motive, level = (field.strip().upper() for field in [*fields, "", ""][:2])
    if {motive, level} <= {"\\N", "N"}:  # \\N or \N on disk
        return "", ""
    if re.fullmatch(r"[0-5]\^", level):
        repairs[f"levels typed {level}, read as {level[0]}"] += 1
        level = level[0]
    motive = "0" if motive == "O" else motive
    if motive not in MOTIVES or level not in LEVELS:
        raise GermEvalError(
            f"{name}, row {number}: {motive[:9]!r}, {level[:9]!r} is no label. "
            "Write the id, a motive (A, L, M, F, 0) and a level (0 to 5), with tabs between."
        )
    repairs["impossible pairs, kept for scoring"] += (motive == "0") != (level == "0")
    return motive, level


def _comparison(split: str, examples: list[Example]) -> str:
    counts = Counter((example.motive, example.level) for example in examples)
    differences = [
        f"{motive}{level} has {counts[motive, level]} for {expected}"
        for motive, row in PAPER_COUNTS[split].items()
        for level, expected in zip(LEVELS, row, strict=True)
        if counts[motive, level] != expected
    ]
    table = f"Table {3 + list(PAPER_COUNTS).index(split)} of the paper"
    if not differences:
        return f"the counts match {table}"
    return f"the counts differ from {table} in {len(differences)} cells ({differences[0]})"


def read_germeval(source: str | Path) -> tuple[dict[str, list[Example]], list[str]]:
    """The examples by split, and a report on what was dropped, repaired and counted."""
    files = _find_files(Path(source))
    splits: dict[str, list[Example]] = {}
    report = []
    for split in HUB_SPLITS:
        has_texts, has_labels = (split, "texts") in files, (split, "labels") in files
        if has_texts != has_labels and (has_labels or split != "test"):
            lacking = f"psychopred_task2_{split}_{'labels' if has_texts else 'texts'}.tsv"
            raise GermEvalError(f"{source} lacks {lacking}. Add it from the download.")
        if not has_texts:
            continue
        repairs: Counter[str] = Counter()
        texts = _fields(*files[split, "texts"], repairs)
        labels = _fields(*files[split, "labels"], repairs) if has_labels else {}
        repairs["labels with no text, dropped"] = len(labels.keys() - texts.keys())
        examples = splits[split] = []
        for key, (_, fields) in texts.items():
            motive = level = ""
            if key in labels:
                motive, level = _label(files[split, "labels"][0], *labels[key], repairs)
            if has_labels and not motive:
                repairs["rows with no label, dropped"] += 1
            else:
                examples.append(Example(key, " ".join(fields).strip(), motive, level))
        verdict = _comparison(split, examples) if has_labels else "no labels"
        report.append(f"{split}: {len(examples)} rows; {verdict}")
        report += [f"{split}: {what}: {count}" for what, count in repairs.items() if count]
    if not splits:
        raise GermEvalError(
            f"{source} holds no file such as psychopred_task2_train_texts.tsv. "
            "Give the GermEval 2020 download, or a single table."
        )
    return splits, report


def soft_label(passes: Sequence[tuple[str, str]]) -> dict[str, float]:
    """Each code's share, the largest first, from each pass's code and second choice.

    The last pass followed the revised codebook. It weighs as much as the others together, and
    wins a tie. A pass with no code did not see the answer.
    """
    *first, revised = (each for each in passes if each[0])
    shares: defaultdict[str, float] = defaultdict(float)
    for (code, second), weight in [(revised, 0.5), *((each, 0.5 / len(first)) for each in first)]:
        shares[code] += weight * (1 - _SECOND_SHARE)
        shares[second or code] += weight * _SECOND_SHARE
    rounded = ((code, round(share, 3)) for code, share in shares.items())
    return dict(sorted(rounded, key=lambda pair: -pair[1]))


def starter_example(row: Mapping[str, Any]) -> Example:
    """From a row's id, text and passes. All its other columns follow from these."""
    passes = {name: row[name] for name in _PASS_COLUMNS}
    shares = soft_label([(row[f"code_{n}"], row[f"second_{n}"]) for n in _PASSES])
    code, respondent = next(iter(shares)), row["id"].rpartition("-")[0]
    writer = {"brief": respondent.rpartition("-")[0], "respondent": respondent}
    more = {**writer, **passes, "soft_label": [shares.get(each, 0) for each in CODES]}
    return Example(row["id"], row["text"], code[0], code[-1], more)


def read_starter() -> dict[str, list[Example]]:
    if not (STARTER / "train.jsonl").exists():
        raise GermEvalError("Give the folder or zip that holds the GermEval 2020 files.")
    files = {split: STARTER / f"{name}.jsonl" for split, name in HUB_SPLITS.items()}
    return {
        split: [starter_example(json.loads(line)) for line in path.read_bytes().splitlines()]
        for split, path in files.items()
    }


def features(codes: tuple[str, ...] = CODES, starter: bool = False) -> datasets.Features:
    more = {name: datasets.Value("string") for name in ("brief", "respondent", *_PASS_COLUMNS)}
    more["soft_label"] = datasets.List(datasets.Value("float32"), length=len(CODES))
    return datasets.Features(
        {
            "id": datasets.Value("string"),
            "text": datasets.Value("string"),
            "code": datasets.Value("string"),
            "label": datasets.ClassLabel(names=list(codes)),
            "motive": datasets.ClassLabel(names=list(MOTIVES)),
            "level": datasets.ClassLabel(names=list(LEVELS)),
            **(more if starter else {}),
        }
    )


def record(example: Example, codes: tuple[str, ...] = CODES) -> dict[str, Any]:
    """A row for `features(codes)`. -1 stands for no label, and for an impossible pair."""
    code = (example.motive + example.level).replace("00", "0")
    classes = {
        "label": (code, codes),
        "motive": (example.motive, MOTIVES),
        "level": (example.level, LEVELS),
    }
    numbers = {key: names.index(v) if v in names else -1 for key, (v, names) in classes.items()}
    return {"id": example.id, "text": example.text, "code": code, **numbers, **(example.more or {})}


class OmtBuilder(datasets.GeneratorBasedBuilder):
    """`report` lists what was dropped or repaired, and whether the counts match the paper."""

    VERSION = datasets.Version("1.0.0")

    def __init__(self, source: str | Path | None = None, **kwargs: Any) -> None:
        self.is_starter = not source
        self.examples, self.report = read_germeval(source) if source else (read_starter(), [])
        # Without a hash of the content, the cache would serve old rows after the files change.
        super().__init__(hash=hashlib.sha256(repr(self.examples).encode()).hexdigest(), **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        description = "German answers to the Operant Motive Test, with motive and level."
        return datasets.DatasetInfo(
            description=description, features=features(starter=self.is_starter)
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(HUB_SPLITS[split], {"split": split})
            for split, examples in self.examples.items()
            if examples
        ]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(map(record, self.examples[split]))


def build(source: str | Path | None = None) -> datasets.DatasetDict:
    """The dataset, in memory, so that no answer is left in a cache. Prints the report."""
    with tempfile.TemporaryDirectory() as cache:
        builder = OmtBuilder(source, cache_dir=cache)
        for line in builder.report:
            print(line, file=sys.stderr)
        builder.download_and_prepare()
        return builder.as_dataset(in_memory=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the GermEval 2020 files as Parquet.")
    parser.add_argument("source", help="the GermEval folder or zip")
    parser.add_argument("output", type=Path, help="a folder for the Parquet files")
    arguments = parser.parse_args()
    try:
        for split, rows in build(arguments.source).items():
            arguments.output.mkdir(parents=True, exist_ok=True)
            rows.to_parquet(arguments.output / f".{split}.tmp")
            (arguments.output / f".{split}.tmp").replace(arguments.output / f"{split}.parquet")
    except (GermEvalError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
