"""What goes into a paper: the methods paragraph, and the report as a page or for Word."""

from collections.abc import Sequence
from pathlib import Path

from omt.errors import check_language
from omt.files.guard import check_output_file
from omt.files.pages import check_page, write_page
from omt.findings.methods import methods_paragraph
from omt.findings.overview import Findings
from omt.findings.references import references
from omt.findings.regression import Regression
from omt.findings.report import findings_page
from omt.jobs import findings, hypotheses, outputs
from omt.jobs.findings import Names
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Language
from omt.study.persons import FEWEST_CODES


def regressions(study: OpenStudy, formulas: Names, language: Language) -> list[Regression]:
    given = [formulas] if isinstance(formulas, str) else formulas or ()
    return [hypotheses.regress(study, formula, language=language).found for formula in given]


def methods(
    found: Findings, language: Language = "en", fitted: Sequence[Regression] = ()
) -> list[str]:
    """The methods paragraph, followed by its references."""
    check_language(language)
    paragraph = methods_paragraph(found, language, fitted)
    return [paragraph, *references(paragraph)]


def report(
    study: OpenStudy,
    path: Path,
    by: Names = None,
    against: Names = None,
    language: Language = "en",
    *,
    formulas: Names = None,
    min_codes: int = FEWEST_CODES,
    in_app: bool = False,
    overwrite: bool = False,
) -> Result[Findings]:
    (check_output_file if outputs.is_word(path) else check_page)(
        path, study.source, overwrite=overwrite
    )
    result, fitted = findings.verdict(study, by, against), regressions(study, formulas, language)
    found = result.found
    if outputs.is_word(path):
        parts = [*fitted, found.estimates, found.agreement, found.reliability]
        outputs.write_word(path, parts, language, methods(found, language, fitted))
    else:
        write_page(path, findings_page(found, language, min_codes, in_app, fitted))
    return result
