"""Each result as a file, just as it stands on the screen."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from flask import Blueprint, request
from werkzeug.wrappers import Response

from omt.app.language import language
from omt.app.views import asked
from omt.app.views.context import STUDY, study, study_path
from omt.app.views.sending import send
from omt.jobs import Result, findings, hypotheses, outputs, reports, sharing_study, tables
from omt.jobs.tables import TableName

pages = Blueprint("downloads", __name__, url_prefix=f"{STUDY}/results")

_RESULTS: dict[str, Callable[[], Result[Any]]] = {
    "estimates": asked.estimates,
    "agreement": asked.agreement,
    "regression": asked.regression,
    "description": asked.description,
    "reliability": lambda: findings.reliability(study()),
    "distributions": lambda: findings.distributions(study()),
}


def _name(what: str, form: str) -> str:
    return f"{study_path().stem}_{what}.{form}"


@pages.get("/<any(scores, answers, pictures, codings):name>.<any(sav, xlsx, csv):form>")
def table(name: str, form: str) -> Response:
    """For R, the table comes with a codebook and a script that reads it."""
    rows = tables.table(study(), cast(TableName, name), asked.whose()).rows
    response = send(_name(name, form), partial(tables.write, rows=rows, codebook=form == "csv"))
    tables.record_export(study(), cast(TableName, name))
    return response


@pages.get(f"/<any({', '.join(_RESULTS)}):name>.<any(sav, xlsx, csv, docx):form>")
def result(name: str, form: str) -> Response:
    write = partial(
        outputs.write, result=_RESULTS[name](), language=language(), codebook=form == "csv"
    )
    return send(_name(name, form), write)


@pages.get("/plot.<any(png, svg, pdf):form>")
def plot(form: str) -> Response:
    write = partial(findings.save_plot, asked.estimates().found, language=language())
    with asked.drawing:
        return send(_name("plot", form), write)


@pages.get("/slopes.<any(png, svg, pdf):form>")
def slopes(form: str) -> Response:
    write = partial(hypotheses.save_plot, asked.regression().found, language=language())
    with asked.drawing:
        return send(_name("slopes", form), write)


@pages.get("/report.<any(html, docx):form>")
def report(form: str) -> Response:
    write = partial(
        reports.report, study(), language=language(), formulas=asked.formulas(), in_app=True
    )
    with asked.drawing:
        return send(_name("report", form), write)


@pages.get("/shared.zip")
def share() -> Response:
    write = partial(sharing_study.share, study(), keep=request.args.getlist("keep"))
    return send(_name("shared", "zip"), write)
