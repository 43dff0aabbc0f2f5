"""Human coding: draw samples, code by keyboard, and exchange workbooks with other coders."""

from flask import Blueprint, abort, jsonify, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _, language, ngettext, say
from omt.app.views.context import (
    STUDY,
    go,
    remember,
    study,
    study_path,
    tell,
    tell_notes,
    viewer,
    workspace,
)
from omt.app.views.guide import explanations
from omt.app.views.importing import save_upload
from omt.app.views.sending import send
from omt.app.workspace import file_name
from omt.errors import OmtError
from omt.jobs import desk as lists
from omt.jobs import practice, reviews, studies

pages = Blueprint("coding", __name__, url_prefix=f"{STUDY}/coding")

LONGEST_NAME = 60
_AHEAD = 30  # answers that the browser holds, so that the next one is there at once
_MOST_RECENT = 200


def named_coder() -> str:
    """The coder is in the address, so two tabs can belong to two coders."""
    coder = request.args.get("coder", "").strip()[:LONGEST_NAME]
    if not coder:
        raise OmtError("Enter your name first, so that your codes are told from others'.")
    return workspace().coder_now(study(), coder)


def _queue(name: str) -> lists.Queue:
    return lists.queues(study(), named_coder()).get(name) or abort(404)


@pages.get("")
def choose() -> str:
    coder, overview = viewer(), studies.overview(study())
    can_practise = bool(coder and practice.offered(study(), coder))
    return render_template(
        "coding.html",
        coder=coder,
        coders=lists.coder_names(study()),
        queues=lists.queues(study(), coder).values(),
        contents=overview.contents,
        usual_size=lists.usual_size(study()),
        has_sample=bool(overview.samples),
        is_coded=any(run.source == "model" for run in overview.runs),
        can_practise=can_practise,
        only_in_samples=bool(
            coder and not can_practise and practice.offered(study(), coder, of_samples=True)
        ),
        longest_name=LONGEST_NAME,
    )


@pages.post("/coder")
def name_coder() -> Response:
    coder = request.form["coder"].strip()[:LONGEST_NAME]
    workspace().note_name(study(), coder, coder)
    return remember(go("coding.choose"), "coder", coder)


@pages.post("/draw/<any(random, people, doubtful, chosen):design>")
def draw(design: str) -> Response:
    size, name = max(1, request.form.get("size", 1, int)), request.form.get("name", "")
    sample = lists.draw(study(), design, size, name[:LONGEST_NAME])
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
    waiting, first = queue.waiting(), request.args.get("first", type=int)
    numbers = [answer.number for answer in waiting]
    # One that she goes back to comes first. Those passed over, which still wait, come last.
    earlier = {answer.number: (coding, answer) for coding, answer in queue.recent(_MOST_RECENT)}
    if first in numbers:
        waiting.insert(0, waiting.pop(numbers.index(first)))
    elif first in earlier:
        waiting.insert(0, earlier[first][1])
    elif (after := request.args.get("after", type=int)) in numbers:
        start = numbers.index(after) + 1
        waiting = waiting[start:] + waiting[:start]
    items = []
    for item in queue.items(waiting[:_AHEAD]):
        number = item.answer.number
        own = earlier[number][0] if number == first and first not in numbers else None
        html = render_template("parts/item.html", item=item, own=own)
        items.append(
            {"number": number, "ticket": item.ticket, "was": own and own.kind, "html": html}
        )
    return jsonify(items=items, **queue.count._asdict())


@pages.get("/<name>/recent")
def recent(name: str) -> str:
    return render_template("parts/recent.html", recent=_queue(name).recent(_MOST_RECENT))


@pages.post("/<name>/record")
def record(name: str) -> Response | tuple[str, int]:
    form, queue = request.form, lists.queues(study(), named_coder()).get(name)
    try:
        # If the sample is gone, the ticket shows whether the study is another.
        queue = queue or _queue("all")
        queue.record(form["answer"], form["code"], form.get("note", "").strip())
    except lists.Outdated as error:  # sending it again would not help
        return render_template("parts/error.html", remark=say(error.message)), 409
    return Response(status=204)


@pages.post("/<name>/undo")
def undo(name: str) -> Response:
    if not (undone := _queue(name).undo()):
        raise OmtError("There is nothing to undo in this list.")
    said = _("Taken back: {code}", code=undone.code or _("skipped"))
    return jsonify(answer=undone.answer, note=undone.note, said=said)


@pages.post("/disputes/show")
def show_disputes() -> Response:
    lists.show_disputes(_queue("disputes"))
    return go("coding.desk", None, name="disputes", coder=named_coder())


@pages.get("/<name>/workbook")
def write_workbook(name: str) -> Response:
    sample = (lists.queues(study(), "").get(name) or abort(404)).sample or abort(404)
    which = file_name(sample.name) if sample.name else sample.number
    name = f"{study_path().stem}_{_('coding')}_{which}.xlsx"
    return send(name, lambda path: reviews.write_sample(study(), path, sample, None, language()))


@pages.post("/apply")
def apply() -> Response:
    path = save_upload()
    try:
        coder = request.form["coder"].strip()[:LONGEST_NAME] or None
        applied = reviews.apply(study(), path, coder, needs_name=True)
    finally:
        workspace().drop_upload(path)
    tell(ngettext("{n} human code was read.", "{n} human codes were read.", applied.found))
    tell_notes(applied, "warning")
    return go("coding.choose")
