"""A result's file: a table of all its columns, or APA tables for Word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omt.files.apa import ApaTable, write_apa
from omt.files.guard import check_output_file, note_written
from omt.findings import apa_findings, plots
from omt.findings.agreement import StudyAgreement
from omt.findings.distributions import Distributions
from omt.findings.estimates import Estimates
from omt.findings.reliability import Reliability
from omt.jobs import hypotheses, tables
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Language


def is_word(path: Path) -> bool:
    return path.suffix.lower() == ".docx"


def check(study: OpenStudy, path: Path, overwrite: bool, codebook: bool = False) -> None:
    if is_word(path):
        check_output_file(path, study.source, overwrite=overwrite)
    else:
        tables.check_output(study, path, "scores", codebook, overwrite)


def apa_tables(found: object, language: Language) -> list[ApaTable]:
    """Of estimates, the main figures."""
    match found:
        case Estimates():
            return apa_findings.estimate_tables(found, plots.headline(found, most=None), language)
        case StudyAgreement():
            return apa_findings.agreement_tables(found, language)
        case Distributions():
            return apa_findings.distribution_tables(found, language)
        case Reliability():
            return apa_findings.reliability_tables(found, language)
    assert isinstance(found, hypotheses.Analysis)
    return [hypotheses.apa_table(found, language)]


def write_word(
    path: Path, found: Sequence[object], language: Language, methods: Sequence[str] = ()
) -> None:
    """`methods` is the paragraph, followed by its references."""
    listed = [table for each in found for table in apa_tables(each, language)]
    write_apa(path, listed, language, methods[:1], methods[1:])
    note_written(path)


def write(
    path: Path,
    result: Result[Any],
    language: Language = "en",
    german: bool = False,
    codebook: bool = False,
    overwrite: bool = False,
) -> None:
    if is_word(path):
        write_word(path, [result.found], language)
    else:
        tables.write(path, result.rows, german, codebook, overwrite)
