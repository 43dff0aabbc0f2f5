"""Human coding: draw samples, code by keyboard, and exchange workbooks with other coders."""

from flask import Blueprint, abort, jsonify, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _, language, ngettext, say
from omt.app.views.context import (
    STUDY,
    go,
    remember,
    remembered,
    study,
    study_path,
    tell,
    workspace,
)
from omt.app.views.downloads import send
from omt.app.views.guide import explanations
from omt.app.views.importing import save_upload
from omt.errors import OmtError
from omt.jobs import desk as lists
from omt.jobs import practice, reviews, studies

pages = Blueprint("coding", __name__, url_prefix=f"{STUDY}/coding")

LONGEST_NAME = 60
_AHEAD = 30  # answers that the browser holds, so that the next one is there at once
_MOST_NOTES = 4  # they travel in a cookie


def named_coder() -> str:
    """The coder is in the address, so two tabs can belong to two coders."""
    coder = request.args.get("coder", "").strip()[:LONGEST_NAME]
    if not coder:
        raise OmtError("Enter your name first, so that your codes are told from others'.")
    return coder


def _queue(name: str) -> lists.Queue:
    return lists.queues(study(), named_coder()).get(name) or abort(404)


@pages.get("")
def choose() -> str:
    coder, overview = remembered("coder"), studies.overview(study())
    return render_template(
        "coding.html",
        coder=coder,
        coders=overview.coders,
        queues=lists.queues(study(), coder).values(),
        contents=overview.contents,
        usual_size=lists.usual_size(study()),
        has_sample=bool(overview.samples),
        is_coded=any(run.source == "model" for run in overview.runs),
        to_practise=len(practice.offered(study(), coder)) if coder else 0,
        longest_name=LONGEST_NAME,
    )


@pages.post("/coder")
def name_coder() -> Response:
    return remember(go("coding.choose"), "coder", request.form["coder"].strip()[:LONGEST_NAME])


@pages.post("/draw/<any(random, people, doubtful, chosen):design>")
def draw(design: str) -> Response:
    sample = lists.draw(study(), design, max(1, request.form.get("size", 1, int)))
    tell(
        ngettext(
            "{n} answer is ready to code.", "{n} answers are ready to code.", len(sample.chances)
        )
    )
    return go("coding.choose")


@pages.get("/<name>")
def desk(name: str) -> str:
    return render_template("desk.html", queue=_queue(name), guide=explanations())


@pages.get("/<name>/next")
def upcoming(name: str) -> Response:
    queue = _queue(name)
    waiting = queue.waiting()
    numbers = [answer.number for answer in waiting]
    # One that was just taken back comes first. Those passed over, which still wait, come last.
    if (first := request.args.get("first", type=int)) in numbers:
        waiting.insert(0, waiting.pop(numbers.index(first)))
    elif (after := request.args.get("after", type=int)) in numbers:
        start = numbers.index(after) + 1
        waiting = waiting[start:] + waiting[:start]
    items = [
        {"number": item.answer.number, "html": render_template("parts/item.html", item=item)}
        for item in queue.items(waiting[:_AHEAD])
    ]
    return jsonify(items=items, waiting=len(waiting), done=queue.done())


@pages.post("/<name>/record")
def record(name: str) -> Response:
    answer = request.form.get("answer", 0, int)
    if not 0 < answer <= study().size:
        abort(404)
    _queue(name).record(answer, request.form["code"], request.form.get("note", "").strip())
    return Response(status=204)


@pages.post("/<name>/undo")
def undo(name: str) -> Response:
    if undone := _queue(name).undo():
        return jsonify(answer=undone.answer, note=undone.note)
    raise OmtError("There is nothing to undo in this list.")


@pages.get("/<name>/workbook")
def write_workbook(name: str) -> Response:
    sample = (lists.queues(study(), "").get(name) or abort(404)).sample or abort(404)
    name = f"{study_path().stem}_{_('coding')}_{sample.number}.xlsx"
    return send(name, lambda path: reviews.write_sample(study(), path, sample, None, language()))


@pages.post("/apply")
def apply() -> Response:
    path = save_upload()
    try:
        applied = reviews.apply(study(), path, request.form["coder"].strip()[:LONGEST_NAME] or None)
    finally:
        workspace().drop_upload(path)
    tell(ngettext("{n} human code was read.", "{n} human codes were read.", applied.found))
    for note in applied.notes[:_MOST_NOTES]:
        tell(say(note), "warning")
    return go("coding.choose")
