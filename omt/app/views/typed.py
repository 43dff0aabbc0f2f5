"""Code one typed answer, and show the words that mattered."""

from flask import Blueprint, render_template, request

from omt.app.language import _
from omt.app.models import Card, card_of, loaded
from omt.app.remarks import Refusal
from omt.app.views.context import workspace
from omt.app.views.models import chosen_card
from omt.explain.omission import omission_effects

pages = Blueprint("typed", __name__, url_prefix="/answer")

LONGEST_TYPED = 20_000  # characters; the model reads far fewer


def words(card: Card, text: str) -> str:
    with loaded(card) as coder:
        return render_template("parts/words.html", effects=omission_effects(coder, text))


def _text() -> str:
    return request.form["text"][:LONGEST_TYPED]


@pages.get("")
def form() -> str:
    return render_template("typed.html", card=card_of(workspace().model), longest=LONGEST_TYPED)


@pages.post("")
def code() -> str:
    with loaded(chosen_card()) as coder:
        (prediction,) = coder.predict([_text()])
        effects = omission_effects(coder, _text())
    return render_template(
        "parts/typed.html",
        prediction=prediction,
        effects=effects,
        favours_rare=bool(coder.choice.note),
        text=_text(),
    )


@pages.post("/attention")
def attention() -> str:
    from modeling_omt import OmtForMotiveLevel
    from omt.engines.transformer import TransformerCoder
    from omt.explain.answer import explain

    with loaded(chosen_card()) as coder:
        if not (isinstance(coder, TransformerCoder) and isinstance(coder.model, OmtForMotiveLevel)):
            raise Refusal(_("This kind of model cannot show its attention."))
        result = explain(coder, _text(), gradients="gradients" in request.form)
    return render_template("parts/attention.html", result=result)
