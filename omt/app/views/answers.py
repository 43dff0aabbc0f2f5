"""Search, filter and sort a study's answers, and look at one."""

from pathlib import Path

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _
from omt.app.models import card_of
from omt.app.views import typed
from omt.app.views.context import STUDY, back, go, remember, study, tell, viewer, workspace
from omt.app.views.paging import requested_page
from omt.errors import OmtError
from omt.jobs import DOUBTFUL_BELOW, Filter, desk, models, studies

pages = Blueprint("answers", __name__, url_prefix=f"{STUDY}/answers")

_NUMBER = f"/<int(max={2**31}):number>"


def _filter() -> Filter:
    asked = request.args.get
    only = asked("only", "")
    return Filter(
        search=asked("search", "").strip(),
        participant=asked("participant", "").strip(),
        wave=asked("wave", ""),
        picture=asked("picture", ""),
        code=asked("code", ""),
        source=only if only in ("human", "model") else "",
        flag=asked("flag", ""),
        below=DOUBTFUL_BELOW if only == "doubtful" else None,
        disputed=only == "disputed",
    )


def _viewer() -> tuple[str, bool]:
    """Who is looking, and whether it was she who asked to see the codes in blind samples."""
    coder = viewer()
    return coder, request.args.get("reveal") == (coder or "on")


@pages.get("")
def table() -> str:
    coder, reveals = _viewer()
    search = desk.search(study(), _filter(), request.args.get("order", "number"), coder, reveals)
    page, overview = requested_page(search.total()), studies.overview(study())
    return render_template(
        "answers.html",
        answers=search.page(page.offset, page.size),
        page=page,
        order=search.order,
        hidden=search.hidden,
        coder=coder,
        reveals=reveals,
        leaves_out=bool(search.wanted.without),
        has_sample=bool(overview.samples),
        contents=overview.contents,
        pictures=overview.pictures,
        waves=overview.waves,
    )


@pages.get(_NUMBER)
def detail(number: int) -> str | Response:
    found = desk.detail(study(), number, *_viewer())
    if request.headers.get("Sec-Fetch-Dest") == "document":  # opened in a tab of its own
        return go("answers.table", search=found.answer.id)
    return render_template(
        "parts/answer.html",
        **found._asdict(),
        coder=viewer(),
        coders=desk.coder_names(study()),
    )


@pages.get(f"{_NUMBER}/words")
def words(number: int) -> str:
    """Only the model that gave the code can explain it."""
    found = desk.detail(study(), number, *_viewer())
    if run := found.run:
        for card in filter(None, map(card_of, (Path(models.locate(run)), workspace().model))):
            if card.digest == run.model or (card.needs_download and run.kinds == ("starter",)):
                return typed.words(card, found.answer.text)
    raise OmtError("To see the words that mattered, choose the model that coded this answer.")


@pages.post("/correct")
def correct() -> Response:
    form, coder = request.form, request.form["coder"].strip()
    note, settles = form.get("note", "").strip(), form.get("settles") == "yes"
    answer = desk.correct(study(), form["answer"], coder, form["code"], note, settles)
    if answer.disputed:
        tell(
            _(
                "Your code for answer {id} is saved. It differs from another coder's, so someone "
                "has to decide.",
                id=answer.id[:100],
            ),
            "warning",
        )
    else:
        tell(_("Your code for answer {id} is saved.", id=answer.id[:100]))
    return remember(back(), "coder", coder)


@pages.post("/reopen")
def reopen() -> Response:
    desk.reopen(study(), request.form["answer"])
    tell(_("The decision was taken back."))
    return back()
