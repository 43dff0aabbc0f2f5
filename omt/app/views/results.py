"""The verdict, and the findings behind it."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, render_template, request

from omt.app.language import language
from omt.app.views import asked
from omt.app.views.context import STUDY, study, viewer
from omt.app.views.paging import requested_page
from omt.errors import OmtError
from omt.jobs import findings, reports, studies, tables
from omt.jobs import hypotheses as tests

pages = Blueprint("results", __name__, url_prefix=f"{STUDY}/results")

_TABS = "verdict, comparisons, hypotheses, agreement, distributions, people, downloads"


@pages.app_template_filter()
def interval(values: Sequence[float | None] | None, digits: int = 2) -> str:
    return findings.interval_text(values, language(), digits) if values else ""


@pages.get("", defaults={"tab": "verdict"})
@pages.get(f"/<any({_TABS}):tab>")
def show(tab: str) -> str:
    """The frame comes at once, and fetches its tab."""
    return render_template("results.html", tab=tab, has_codes=studies.overview(study()).has_codes)


@pages.get("/parts/verdict")
def verdict() -> str:
    found = findings.verdict(study()).found
    methods, *references = reports.methods(found, language())
    return render_template(
        "results/verdict.html", verdict=found.verdict, methods=methods, references=references
    )


@pages.get("/parts/comparisons")
def comparisons() -> str:
    result = asked.estimates()
    with asked.drawing:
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


def _tested() -> dict[str, Any]:
    result, plot = asked.regression(), ""
    if request.args.get("moderator") and result.found.status != "unsupported":
        with asked.drawing:
            plot = tests.plot(result.found, language())
    return {
        "result": result,
        "plot": plot,
        "regression": tests.apa_table(result.found, language()),
        "description": tests.apa_table(asked.description().found, language()),
    }


@pages.get("/parts/hypotheses")
def hypotheses() -> str:
    """A choice that cannot be tested leaves the form in place."""
    choices, shown = tests.choices(study(), language()), dict[str, Any](result=None, problem=None)
    try:
        shown |= _tested() if request.args.get("outcome") else {}
    except OmtError as error:
        shown["problem"] = error.message
    return render_template("results/hypotheses.html", choices=choices, **shown)


@pages.get("/parts/agreement")
def agreement() -> str:
    result = asked.agreement()
    return render_template(
        "results/agreement.html",
        agreement=result.found,
        warnings=result.warnings,
        coders=result.found.coders,
    )


@pages.get("/parts/distributions")
def distributions() -> str:
    shares = findings.distributions(study()).found.shares
    has_unknown = any(run.source != "model" for run in studies.overview(study()).runs)
    return render_template("results/distributions.html", shares=shares, has_unknown=has_unknown)


@pages.get("/parts/people")
def people() -> str:
    result = tables.table(study(), "scores", asked.whose())
    rows = [dict(zip(result.rows.columns, row, strict=True)) for row in result.rows.rows]
    page = requested_page(len(rows))
    return render_template(
        "results/people.html",
        rows=rows[page.offset : page.offset + page.size],
        page=page,
        whose=asked.whose(),
        notes=result.notes,
        warnings=result.warnings,
        reliability=findings.reliability(study()).found,
    )


@pages.get("/parts/downloads")
def downloads() -> str:
    overview = studies.overview(study())
    return render_template(
        "results/downloads.html",
        contents=overview.contents,
        has_codings=bool(overview.coders),
        gives_away=tables.gives_away(study(), viewer()),
    )
