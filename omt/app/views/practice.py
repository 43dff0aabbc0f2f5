"""A round of practice. Its course is in the address, so nothing of it is stored."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from omt.app.views.coding import named_coder
from omt.app.views.context import STUDY, study
from omt.app.views.guide import explanations
from omt.jobs import practice
from omt.jobs.practice import Attempt
from omt.scheme import CODES, LEVELS, MOTIVES

pages = Blueprint("practice", __name__, url_prefix=f"{STUDY}/practice")

_LABELS = {*CODES, *MOTIVES, *LEVELS}


def _round() -> tuple[list[int], list[Attempt]]:
    """Its answers, and her attempts at the first ones."""
    numbers = request.args.getlist("n", int)
    given, settled = request.args.getlist("given"), request.args.getlist("settled")
    if not numbers or len(given) != len(settled) or len(given) > len(numbers):
        abort(400)
    if not _LABELS.issuperset(given + settled):
        abort(400)
    return numbers, list(map(Attempt, given, settled))


def _address(numbers: list[int], attempts: list[Attempt], feedback: bool = False) -> str:
    return url_for(
        "practice.show",
        coder=named_coder(),
        n=numbers,
        given=[attempt.given for attempt in attempts],
        settled=[attempt.settled for attempt in attempts],
        feedback=feedback or None,
    )


@pages.post("/start")
def start() -> Response:
    numbers = practice.draw(study(), named_coder(), "of_samples" in request.form)
    return redirect(_address(numbers, []), 303)


@pages.get("")
def show() -> str:
    (numbers, attempts), coder = _round(), named_coder()
    last = attempts[-1] if attempts and "feedback" in request.args else None
    place = len(attempts) - bool(last)
    is_over = place == len(numbers)
    return render_template(
        "practice.html",
        coder=coder,
        done=len(attempts),
        total=len(numbers),
        answer=None if is_over else practice.question(study(), coder, numbers[place]),
        attempt=last,
        outcome=practice.outcome(attempts) if is_over else None,
        onward=_address(numbers, attempts),
        guide=explanations(),
    )


@pages.post("")
def attempt() -> Response:
    numbers, attempts = _round()
    number = next(iter(numbers[len(attempts) :]), None) or abort(400)
    attempts.append(practice.reveal(study(), named_coder(), number, request.form["code"]))
    return redirect(_address(numbers, attempts, feedback=True), 303)
