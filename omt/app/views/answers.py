"""Search, filter and sort a study's answers, and look at one."""

from dataclasses import replace
from pathlib import Path

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _
from omt.app.models import card_of
from omt.app.queues import concealed
from omt.app.remarks import Refusal
from omt.app.views import typed
from omt.app.views.context import STUDY, back, remember, remembered, site, store, tell, workspace
from omt.app.views.paging import requested_page
from omt.study.records import CodedAnswer, Filter, Run
from omt.study.sampling import DOUBTFUL_BELOW

pages = Blueprint("answers", __name__, url_prefix=f"{STUDY}/answers")

_NUMBER = f"/<int(max={2**31}):number>"
_BLIND_ORDERS = ("number", "id", "participant", "wave", "picture", "text")


def _filter() -> Filter:
    asked = request.args.get
    only = asked("only", "")
    return Filter(
        search=asked("search", "").strip(),
        participant=asked("participant", ""),
        wave=asked("wave", ""),
        picture=asked("picture", ""),
        code=asked("code", ""),
        source=only if only in ("human", "model") else "",
        flag=asked("flag", ""),
        below=DOUBTFUL_BELOW if only == "doubtful" else None,
        disputed=only == "disputed",
    )


def _hidden() -> set[int]:
    """Looking around must not spoil a blind sample."""
    return set() if request.args.get("reveal") else concealed(store(), remembered("coder"))


def _tells_codes(wanted: Filter, order: str) -> bool:
    """Whether an answer's place in this list, or its being there, says how it was coded."""
    blind = Filter(wanted.search, wanted.participant, wanted.wave, wanted.picture)
    return wanted != blind or order.lstrip("-") not in _BLIND_ORDERS


def _run(answer: CodedAnswer) -> Run | None:
    return next((run for run in store().runs() if run.number == answer.run), None)


@pages.get("")
def table() -> str:
    wanted, order, hidden = _filter(), request.args.get("order", "number"), _hidden()
    if _tells_codes(wanted, order):
        wanted = replace(wanted, without=",".join(map(str, hidden)))
    page = requested_page(store().count(wanted))
    return render_template(
        "answers.html",
        answers=store().find(
            wanted, order.lstrip("-"), order.startswith("-"), page.offset, page.size
        ),
        page=page,
        order=order,
        hidden=hidden,
        leaves_out=bool(wanted.without),
        has_sample=any(sample.is_random for sample in store().samples()),
        contents=store().contents,
        pictures=store().distinct("picture"),
        waves=store().distinct("wave"),
    )


@pages.get(_NUMBER)
def detail(number: int) -> str:
    answer = store().answer(number)
    return render_template(
        "parts/answer.html",
        answer=answer,
        run=_run(answer),
        is_hidden=number in _hidden(),
        codings=store().codings(number),
        variables=store().contents.variables,
        coder=remembered("coder"),
    )


@pages.get(f"{_NUMBER}/words")
def words(number: int) -> str:
    """Only the model that gave the code can explain it."""
    answer = store().answer(number)
    if run := _run(answer):
        recorded = Path(run.location) if run.location and site().is_local else None
        for card in filter(None, map(card_of, (workspace().model, recorded))):
            if card.digest == run.model:
                return typed.words(card, answer.text)
    raise Refusal(_("To see the words that mattered, choose the model that coded this answer."))


@pages.post(_NUMBER)
def correct(number: int) -> Response:
    coder, answer = request.form["coder"].strip(), store().answer(number)
    store().record(number, coder, request.form["code"], note=request.form.get("note", "").strip())
    tell(_("Your code for answer {id} is saved.", id=answer.id[:100]))
    return remember(back(), "coder", coder)
