"""The results that a request's choices stand for. A screen and its downloads share them."""

import threading
from typing import cast

from flask import request

from omt.app.language import language
from omt.app.views.context import study
from omt.jobs import Result, Whose, findings, hypotheses

drawing = threading.Lock()  # matplotlib's settings are global


def estimates() -> Result[findings.Estimates]:
    """The choice is "by:NAME" or "against:NAME". With none, the library uses all that fit."""
    kind, _, name = request.args.get("variable", "").partition(":")
    by, against = (name if kind == own else None for own in ("by", "against"))
    codes = request.args.getlist("code")
    return findings.estimate(study(), by, against, codes, language=language(), in_app=True)


def agreement() -> Result[findings.StudyAgreement]:
    return findings.agreement(study(), False, request.args.get("reference") or None)


def whose() -> Whose:
    return cast(Whose, request.args.get("source", "final"))  # the library checks it


def _roles() -> tuple[str, list[str], str]:
    outcome, first, moderator = (
        request.args.get(n, "") for n in ("outcome", "predictor", "moderator")
    )
    return outcome, list(filter(None, [first, *request.args.getlist("control")])), moderator


def formulas() -> list[str]:
    return [hypotheses.formula_of(study(), *_roles())] if request.args.get("outcome") else []


def regression() -> Result[hypotheses.Regression]:
    formula = hypotheses.formula_of(study(), *_roles())
    return hypotheses.regress(study(), formula, language=language())


def description() -> Result[hypotheses.Description]:
    outcome, predictors, moderator = _roles()
    return hypotheses.describe(
        study(), hypotheses.describable(study(), [outcome, *predictors, moderator]), language()
    )
