"""The verdict, the findings behind it, and the downloads."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import cast

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import language
from omt.app.views.context import STUDY, study, study_path
from omt.app.views.downloads import send
from omt.app.views.paging import requested_page
from omt.jobs import Result, Whose, findings, studies, tables
from omt.jobs.tables import TableName

pages = Blueprint("results", __name__, url_prefix=f"{STUDY}/results")

_TABS = "verdict, comparisons, agreement, distributions, people, downloads"
_TABLES = "scores, answers, pictures, codings, estimates"
_drawing = threading.Lock()  # matplotlib's settings are global


@pages.app_template_filter()
def interval(values: Sequence[float | None] | None, digits: int = 2) -> str:
    return findings.interval_text(values, language(), digits) if values else ""


def _estimates() -> Result[findings.Estimates]:
    """The choice is "by:NAME" or "against:NAME". With none, the library uses all that fit."""
    kind, _, name = request.args.get("variable", "").partition(":")
    by, against = (name if kind == own else None for own in ("by", "against"))
    codes = request.args.getlist("code")
    return findings.estimate(study(), by, against, codes, language=language(), in_app=True)


def _whose() -> Whose:
    return cast(Whose, request.args.get("source", "final"))  # the library checks it


@pages.get("", defaults={"tab": "verdict"})
@pages.get(f"/<any({_TABS}):tab>")
def show(tab: str) -> str:
    """The frame comes at once, and fetches its tab."""
    return render_template("results.html", tab=tab, has_codes=studies.overview(study()).has_codes)


@pages.get("/parts/verdict")
def verdict() -> str:
    found = findings.verdict(study()).found
    methods, *references = findings.methods(found, language())
    return render_template(
        "results/verdict.html", verdict=found.verdict, methods=methods, references=references
    )


@pages.get("/parts/comparisons")
def comparisons() -> str:
    result = _estimates()
    with _drawing:
        plot = findings.plot(result.found, language())
    return render_template(
        "results/comparisons.html",
        estimates=result.found,
        warnings=result.warnings,
        plot=plot,
        main=findings.figure_tables(result.found, True, language(), in_app=True),
        further=findings.figure_tables(result.found, False, language(), in_app=True),
        usable=findings.usable_variables(study()),
        names={v.name: v.label or v.name for v in studies.overview(study()).contents.variables},
        codes=dict.fromkeys(figure.code for figure in result.found.figures),
    )


@pages.get("/parts/agreement")
def agreement() -> str:
    result = findings.agreement(study(), required=False)
    return render_template(
        "results/agreement.html", agreement=result.found, warnings=result.warnings
    )


@pages.get("/parts/distributions")
def distributions() -> str:
    shares = findings.verdict(study()).found.distributions
    has_unknown = any(run.source != "model" for run in studies.overview(study()).runs)
    return render_template("results/distributions.html", shares=shares, has_unknown=has_unknown)


@pages.get("/parts/people")
def people() -> str:
    result = tables.table(study(), "scores", _whose())
    rows = [dict(zip(result.rows.columns, row, strict=True)) for row in result.rows.rows]
    page = requested_page(len(rows))
    return render_template(
        "results/people.html",
        rows=rows[page.offset : page.offset + page.size],
        page=page,
        whose=_whose(),
        notes=result.notes,
        warnings=result.warnings,
        reliability=findings.reliability(study()).found,
    )


@pages.get("/parts/downloads")
def downloads() -> str:
    overview = studies.overview(study())
    return render_template(
        "results/downloads.html", contents=overview.contents, has_codings=bool(overview.coders)
    )


@pages.get(f"/<any({_TABLES}):table>.<any(sav, xlsx, csv):form>")
def download(table: str, form: str) -> Response:
    """For R, the table comes with a codebook and a script that reads it."""
    if table == "estimates":
        rows = _estimates().rows
    else:
        rows = tables.table(study(), cast(TableName, table), _whose()).rows
    write = partial(tables.write, rows=rows, codebook=form == "csv")
    return send(f"{study_path().stem}_{table}.{form}", write)


@pages.get("/plot.<any(png, svg, pdf):form>")
def plot(form: str) -> Response:
    write = partial(findings.save_plot, _estimates().found, language=language())
    with _drawing:
        return send(f"{study_path().stem}_plot.{form}", write)


@pages.get("/report.html")
def report() -> Response:
    write = partial(findings.report, study(), language=language(), in_app=True)
    with _drawing:
        return send(f"{study_path().stem}_report.html", write)
