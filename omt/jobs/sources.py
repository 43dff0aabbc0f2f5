"""`--data`: one or several sources of labelled answers, as one corpus."""

import logging
import os
import re
import zipfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from omt.blanks import is_empty
from omt.corpus import Corpus, Row, pooled, split_named
from omt.corpus.starter import recognised, starter_corpus
from omt.errors import OmtError
from omt.files import is_study_file
from omt.jobs.studies import OpenStudy, open_study
from omt.messages import Message, Remedy, verbatim
from omt.messages.caveats import DESCRIPTIONS
from omt.scheme import join_code
from omt.study.corpus import study_corpus
from omt.study.sources import read_source
from omt.survey.cells.limits import check_input_file
from omt.survey.cells.table import Table
from omt.survey.codes import has_codes
from omt.survey.layout import Layout
from omt.survey.survey import Survey

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from pandas import DataFrame

logger = logging.getLogger(__name__)

Data: TypeAlias = "str | os.PathLike[str] | OpenStudy | DataFrame | Dataset | DatasetDict"
STARTER = "starter"

_HUB_ID = re.compile(r"\w[\w-]*/[\w-]+(\.\d[\w-]*)*")  # no file's ending, but v1.2 will do
_DATASET_FILES = ("dataset_dict.json", "state.json", "README.md", "*.parquet")


def listed(data: "Data | Sequence[Data]") -> list[Data]:
    return list(data) if isinstance(data, list | tuple) else [data]


def read_sources(
    data: "Data | Sequence[Data]",
    layout: Layout,
    human_only: bool = False,
    with_samples: bool = False,
) -> Corpus:
    """Of a study, the random samples are read only `with_samples`."""
    corpora = []
    for source in listed(data):
        corpora.append(corpus := load_corpus(source, layout, human_only, with_samples))
        logger.info(
            Message("Data: {data} ({n:d} rows)", data=corpus.description, n=len(corpus.rows))
        )
        for note in corpus.notes:
            logger.warning("  %s", note)
    if not corpora:
        raise OmtError("The list of data is empty.", "Give at least one source.")
    return pooled(corpora)


def _is_dataset(name: str) -> bool:
    """Whether it is for the library `datasets` to open."""
    path = Path(name)
    if not path.exists():
        return bool(_HUB_ID.fullmatch(name))
    has_files = any(any(path.glob(pattern)) for pattern in _DATASET_FILES)
    return has_files and not any(path.rglob("psychopred_*"))


def load_corpus(
    data: Data, layout: Layout | None = None, human_only: bool = False, with_samples: bool = False
) -> Corpus:
    """`human_only` leaves out the answers that still hold a model's code."""
    layout = layout or Layout()
    if isinstance(data, str) and data == STARTER:
        return starter_corpus()
    if isinstance(data, OpenStudy):
        return study_corpus(data.store, human_only, with_samples)
    if not isinstance(data, str | os.PathLike) or _is_dataset(os.fspath(data)):
        return recognised(_from_dataset(data, layout, human_only))
    path = Path(data)
    if not path.is_dir():
        check_input_file(path)
    if path.is_dir() or (path.suffix.lower() == ".zip" and zipfile.is_zipfile(path)):
        return _from_germeval(path)
    if not is_study_file(path):
        return _from_table(layout.open(path), layout, human_only)
    with open_study(path) as study:
        return study_corpus(study.store, human_only, with_samples)


def _from_dataset(data: Data, layout: Layout, human_only: bool) -> Corpus:
    import datasets
    import pandas as pd

    from omt.corpus import hub_datasets

    name: str | Message = Message("The dataset")
    if isinstance(data, str | os.PathLike):
        data = hub_datasets.open_dataset(name := os.fspath(data))
    if isinstance(data, datasets.Dataset | datasets.DatasetDict):
        data = hub_datasets.as_frame(data)
    if not isinstance(data, pd.DataFrame):
        raise OmtError(
            "The data is a {name}.",
            "Give a path, a Hub id, a DataFrame, a Dataset or a DatasetDict.",
            name=type(data).__name__,
        )
    if layout.as_dict() or not hub_datasets.has_our_columns(data):
        return _from_table(layout.open(data), layout, human_only)
    corpus = hub_datasets.from_our_columns(data, name)
    if human_only and corpus.has_model_labels:
        raise OmtError(
            "{name} does not show which of its labels are a model's.",
            "Make it again with omt.load_dataset(..., human_only=True).",
            name=name,
        )
    return corpus


def _from_germeval(source: Path) -> Corpus:
    from dataset_script import omt_dataset as builder

    try:
        splits, notes = builder.read_germeval(source)
    except builder.GermEvalError as error:  # the builder runs without this package
        raise OmtError(verbatim(str(error))) from error
    rows = [
        Row(example.id, example.text, join_code(example.motive, example.level), split=name)
        for name, examples in splits.items()
        for example in examples
    ]
    return Corpus("germeval", DESCRIPTIONS["germeval"], rows, list(map(verbatim, notes)))


def _splits(survey: Survey) -> dict[int, str]:
    """By the number that each answer has in a new study."""
    table, splits = survey.table, {}
    if (column := table.find("split")) is None:
        return {}
    for number, answer in enumerate(survey.answers, 1):
        cell = answer.cells[column]
        try:
            is_used = answer.codes and not is_empty(answer.text)
            splits[number] = (
                split_named(table.value_labels[column].get(cell, cell)) if is_used else ""
            )
        except OmtError as error:
            raise table.error(answer.row, error.message) from error
    return splits


def _from_table(table: Table, layout: Layout, human_only: bool) -> Corpus:
    kind = "table" if table.find("motclass") is None else "pse"
    if kind == "pse" and (column := table.find("holdout")) is not None:
        every = list(table.rows())
        rows = [row for row in every if row[1][column].upper() not in ("TRUE", "WAHR", "1")]
        if hidden := len(every) - len(rows):
            why = Message("in the PSE holdout, whose text is redacted")
            table = table.with_rows(
                rows.__iter__, Message("Rows left out, {why}: {n}.", why=why, n=hidden)
            )
    reading = read_source(table, layout, "required")
    if not reading.survey.has_texts:
        raise table.missing(
            "{path} has no column 'text', and labelled data needs the answers too.",
            Remedy(
                "Name their column with --text-column.", "Mark the columns that hold the answers."
            ),
        )
    with closing(reading.stored()) as store:
        corpus = study_corpus(store, human_only, splits=_splits(reading.survey), kind=kind)
    return replace(corpus, notes=[*reading.survey.warnings, *corpus.notes])


def is_plain_export(data: str, layout: Layout) -> bool:
    """Whether it is a table of answers with no codes."""
    path = Path(data)
    if data == STARTER or not path.is_file() or path.suffix.lower() == ".zip":
        return False
    return not is_study_file(path) and not has_codes(layout.open(path))


def unlabelled(path: Path, layout: Layout) -> list[Row]:
    """The answers in a study or any table, without the codes that they may have."""
    check_input_file(path)
    with open_study(path, Layout() if is_study_file(path) else layout, codes="any") as study:
        rows = [Row(a.id, a.text, "", a.participant) for a in study.store.answers()]
    if not (rows := [row for row in rows if not is_empty(row.text)]):
        raise OmtError(
            "{path} holds no answers.",
            "See how it is read with: omt code {path} --check",
            path=path,
        )
    return rows
