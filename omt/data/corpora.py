"""One source of labelled answers as a corpus: the starter corpus, GermEval, a dataset, a table."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from omt.data.corpus import DESCRIPTIONS, Corpus, Row, split_named
from omt.data.starter_corpus import starter_rows
from omt.errors import OmtError
from omt.io.limits import check_input_file
from omt.layouts.answers import is_missing
from omt.layouts.codes import open_codes
from omt.layouts.layout import Layout
from omt.layouts.survey import Survey
from omt.scheme import join_code, split_code

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from pandas import DataFrame

Data: TypeAlias = "str | os.PathLike[str] | DataFrame | Dataset | DatasetDict"

STARTER = "starter"
_HUB_ID = re.compile(r"\w[\w-]*/[\w-]+(\.\d[\w-]*)*")  # no file's ending, but v1.2 will do
_DATASET_FILES = ("dataset_dict.json", "state.json", "README.md", "*.parquet")


def is_dataset(name: str) -> bool:
    """Whether it is for the library `datasets` to open."""
    path = Path(name)
    if not path.exists():
        return bool(_HUB_ID.fullmatch(name))
    has_files = any(any(path.glob(pattern)) for pattern in _DATASET_FILES)
    return has_files and not any(path.rglob("psychopred_*"))


def load_corpus(data: Data, layout: Layout | None = None, human_only: bool = False) -> Corpus:
    """`human_only` leaves out the rows of a reviewed table that still hold the model's code."""
    if isinstance(data, str) and data == STARTER:
        return Corpus(STARTER, DESCRIPTIONS[STARTER], starter_rows())
    if not isinstance(data, str | os.PathLike) or is_dataset(os.fspath(data)):
        return _from_dataset(data, layout, human_only)
    path = Path(data)
    if not path.is_dir():
        check_input_file(path)
    if path.is_dir() or (path.suffix.lower() == ".zip" and zipfile.is_zipfile(path)):
        return _from_germeval(path)
    return _from_table(open_codes(path, layout, may_be_empty=True), human_only)


def _from_dataset(data: Data, layout: Layout | None, human_only: bool) -> Corpus:
    import datasets
    import pandas as pd

    from omt.data import hub_datasets

    name = "The dataset"
    if isinstance(data, str | os.PathLike):
        data = hub_datasets.open_dataset(name := os.fspath(data))
    if isinstance(data, datasets.Dataset | datasets.DatasetDict):
        data = hub_datasets.as_frame(data)
    if not isinstance(data, pd.DataFrame):
        kinds = "a path, a Hub id, a DataFrame, a Dataset or a DatasetDict"
        raise OmtError(f"The data is a {type(data).__name__}. Give {kinds}.")
    if hub_datasets.has_our_columns(data) and not (layout and layout.as_dict()):
        corpus = hub_datasets.from_our_columns(data, name)
        if human_only and corpus.has_model_labels:
            raise OmtError(
                f"{name} does not show which of its labels are a model's. "
                "Make it again with omt.load_dataset(..., human_only=True)."
            )
    else:
        corpus = _from_table(open_codes(data, layout, may_be_empty=True), human_only)
    return _recognised(corpus)


def _recognised(corpus: Corpus) -> Corpus:
    """The starter corpus keeps its caveat, by whichever way it comes."""
    invented = starter_rows()
    if {(r.text, r.label) for r in corpus.rows} <= {(r.text, r.label) for r in invented}:
        return replace(corpus, kind=STARTER, description=DESCRIPTIONS[STARTER])
    # A lab's short answer may match one by chance, but not with its id.
    if count := len({(r.id, r.text) for r in corpus.rows} & {(r.id, r.text) for r in invented}):
        described = f"{corpus.description}, with {count} rows of {DESCRIPTIONS[STARTER]}"
        return replace(corpus, description=described)
    return corpus


def _from_germeval(source: Path) -> Corpus:
    from dataset_script import omt_dataset as builder

    try:
        splits, notes = builder.read_germeval(source)
    except builder.GermEvalError as error:
        raise OmtError(str(error)) from error
    rows = [
        Row(example.id, example.text, join_code(example.motive, example.level), split=name)
        for name, examples in splits.items()
        for example in examples
    ]
    return Corpus("germeval", DESCRIPTIONS["germeval"], rows, notes)


def _agreed(labels: Collection[str]) -> str:
    """The coders' label; or the motive alone, if they differ only in the level."""
    motives, levels = ({split_code(label)[part] for label in labels} - {""} for part in (0, 1))
    if len(motives) > 1:
        return ""
    return join_code("".join(motives), "".join(levels) if len(levels) == 1 else "")


def _from_table(survey: Survey, human_only: bool) -> Corpus:
    table = survey.table
    if not survey.has_texts:
        fix = "Labelled data needs the answers too. Name their column with --text-column"
        raise table.missing("column 'text'", fix)
    columns = {role: table.find(role) for role in ("split", "source", "motclass", "holdout")}
    split_labels = {} if columns["split"] is None else table.value_labels[columns["split"]]
    kind = "table" if columns["motclass"] is None else "pse"
    rows, by_model = list[Row](), 0
    left_out: Counter[str] = Counter()
    for answer in survey.answers():
        cell = {role: "" if at is None else answer.cells[at] for role, at in columns.items()}
        if kind == "pse" and cell["holdout"].upper() in ("TRUE", "WAHR", "1"):
            left_out["in the PSE holdout, whose text is redacted"] += 1
        elif cell["motclass"].lower() == "mixed":
            left_out["with mixed motives"] += 1
        elif human_only and cell["source"] == "model":
            left_out["coded by a model"] += 1
        elif not answer.codes:
            left_out["with no label"] += 1
        elif not (label := _agreed(answer.codes.values())):
            left_out["whose coders disagree"] += 1
        elif is_missing(answer.text):
            left_out["with no text"] += 1
        else:
            named = split_labels.get(cell["split"], cell["split"])
            try:
                split = "" if columns["split"] is None else split_named(named)
            except ValueError as error:
                raise table.error(answer.row, str(error)) from error
            person = "" if answer.participant == f"row{answer.row}" else answer.participant
            rows.append(Row(answer.id, answer.text, label, person, split))
            by_model += cell["source"] == "model"
    if not rows:
        raise OmtError(f"{table.path} has no row with both a text and a label. Add some.")
    notes = [*survey.warnings, *(f"Left out {n} rows {why}." for why, n in left_out.items())]
    description = DESCRIPTIONS[kind]
    if by_model:
        description += f", {by_model} of its {len(rows)} rows model-labelled"
        notes.append(
            f"{by_model} of {len(rows)} labels are a model's own, so scores on this table flatter "
            "that model. --human-only leaves them out."
        )
    return Corpus(kind, description, rows, [*notes, *_notes_on_people(rows)], (), bool(by_model))


def _notes_on_people(rows: list[Row]) -> Iterator[str]:
    sides = Counter(group for group, _ in {(row.group, row.split) for row in rows if row.group})
    if not sides:
        yield (
            "No participant column was found, so a person's answers may fall into several splits, "
            "which flatters scores. Name one with --participant-column."
        )
    if shared := sum(count > 1 for count in sides.values()):
        yield f"{shared} participants are in more than one split, which flatters scores."
    if repeats := len(rows) - len({(row.group, row.text) for row in rows}):
        yield f"{repeats} rows repeat an answer{' by the same person' * bool(sides)}. All count."
