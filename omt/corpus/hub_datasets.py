"""A corpus as a `datasets.DatasetDict`, and any Dataset as a corpus."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import pandas as pd

from dataset_script import omt_dataset as builder
from omt.corpus import Corpus, Row, split_named
from omt.errors import OmtError, first_line
from omt.messages import Message
from omt.messages.caveats import DESCRIPTIONS
from omt.scheme import CODES, aspects, codes_for, fits, is_stray, parse_label, split_code

_OWN_COLUMNS = {"id", "text", "code", "label", "motive", "level"}
_MIXED = "partly model-labelled"  # in the column `corpus`, in place of its kind


def codes_of(corpus: Corpus) -> tuple[str, ...]:
    """The names of the column `label`."""
    labels = {row.label for row in corpus.rows}
    return CODES if all(aspects(labels)) else codes_for(labels)


def as_dataset(corpus: Corpus, anonymous: bool = False) -> datasets.DatasetDict:
    """`anonymous` leaves out participants, and a table's own ids, which may contain them."""
    codes, is_starter = codes_of(corpus), corpus.kind == "starter"
    features = builder.features(codes, is_starter)
    if not is_starter:
        features["corpus"] = datasets.Value("string")
        features |= {} if anonymous else {"participant": datasets.Value("string")}
    parts = builder.read_starter().values() if is_starter else ()
    starter = {example.text: example for part in parts for example in part}

    def records(split: str, name: str) -> Iterator[dict[str, Any]]:
        for number, row in enumerate(corpus.part(split), 1):
            key = f"{name}-{number}" if anonymous and corpus.kind != "germeval" else row.id
            more = {
                "corpus": _MIXED if corpus.has_model_labels else corpus.kind,
                **({} if anonymous else {"participant": row.group}),
            }
            example = starter.get(
                row.text, builder.Example(key, row.text, *split_code(row.label), more)
            )
            yield builder.record(example, codes)

    return datasets.DatasetDict(
        {
            name: datasets.Dataset.from_list(list(records(split, name)), features)
            for split, name in builder.HUB_SPLITS.items()
            if corpus.part(split)
        }
    )


def open_dataset(name: str) -> datasets.Dataset | datasets.DatasetDict:
    """A Hub id, a dataset repository's folder or a `save_to_disk` folder. No cache keeps it."""
    try:
        if any((Path(name) / file).exists() for file in ("dataset_dict.json", "state.json")):
            return datasets.load_from_disk(name, keep_in_memory=True)
        with tempfile.TemporaryDirectory() as cache:
            return datasets.load_dataset(name, cache_dir=cache, keep_in_memory=True)
    except Exception as error:  # datasets raises its own types, and those of the libraries below
        if Path(name).exists():
            raise OmtError(
                "{name} cannot be read as a dataset: {cause}", name=name, cause=first_line(error)
            ) from error
        raise OmtError(
            "{name} does not exist here, and the Hub did not supply it ({cause}).",
            "Check the name and the network; for a private dataset, run: hf auth login",
            name=name,
            cause=first_line(error),
        ) from error


def as_frame(data: datasets.Dataset | datasets.DatasetDict) -> pd.DataFrame:
    """All splits, with each ClassLabel by its name."""
    if isinstance(data, datasets.DatasetDict):
        frames = [as_frame(part).assign(split=str(name)) for name, part in data.items()]
        return (
            frames[0].drop(columns="split")
            if len(data) == 1
            else pd.concat(frames, ignore_index=True)
        )
    frame = data.to_pandas()
    for column, feature in data.features.items():
        if isinstance(feature, datasets.ClassLabel):
            frame[column] = frame[column].map(dict(enumerate(feature.names)))
    return frame


def has_our_columns(frame: pd.DataFrame) -> bool:
    """Whether it came from `as_dataset` or the builder, so that nothing has to be detected."""
    return set(frame.columns) >= _OWN_COLUMNS and frame["code"].dtype.kind not in "iuf"


def _row(cells: dict[str, Any]) -> Row:
    code, soft = cells["code"], cells.get("soft_label", "")
    code = code if is_stray(code) else parse_label(code)
    for column in ("label", "motive", "level"):  # in a DataFrame, they may be class ids
        if isinstance(named := cells[column], str) and not (is_stray(code) or fits(named, code)):
            raise OmtError(
                "The {column} {value} contradicts the code {code}.",
                "Correct one.",
                column=column,
                value=named,
                code=code,
            )
    shares = tuple((c, round(float(s), 3)) for c, s in zip(CODES, soft, strict=False) if s)
    if shares and dict(shares).get(code) != max(dict(shares).values()):
        raise OmtError(
            "The soft_label contradicts the code {code}.", "Remove that column.", code=code
        )
    person = cells.get("participant", cells.get("respondent", ""))
    split = split_named(cells["split"]) if "split" in cells else ""
    return Row(str(cells["id"]), cells["text"], code, str(person), split, shares)


def from_our_columns(frame: pd.DataFrame, name: str | Message) -> Corpus:
    rows = []
    for number, cells in enumerate(frame.astype(object).fillna("").to_dict("records"), 1):
        try:
            rows.append(_row(cells))
        except OmtError as error:
            raise OmtError(
                "{name}, row {row:d} (id {id}): {problem}",
                name=name,
                row=number,
                id=cells["id"],
                problem=error.message,
            ) from error
    if not rows:
        raise OmtError("{name} has no rows.", "Add some.", name=name)
    kinds = set(frame.get("corpus", ()))
    if _MIXED in kinds:
        return Corpus(
            "table",
            Message("{data}, partly model-labelled", data=DESCRIPTIONS["table"]),
            rows,
            has_model_labels=True,
        )
    kind = kinds.pop() if kinds in ({"pse"}, {"germeval"}) else "table"
    return Corpus(kind, DESCRIPTIONS[kind], rows)
