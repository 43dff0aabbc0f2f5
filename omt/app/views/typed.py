"""Code one typed answer, and show the words that mattered."""

from flask import Blueprint, render_template, request

from omt.app.models import Card, card_of, loaded
from omt.app.views.context import workspace
from omt.app.views.models import chosen_card
from omt.jobs import models

pages = Blueprint("typed", __name__, url_prefix="/answer")

LONGEST_TYPED = 20_000  # characters; the model reads far fewer


def words(card: Card, text: str) -> str:
    with loaded(card) as coder:
        return render_template("parts/words.html", effects=models.words_that_mattered(coder, text))


def _text() -> str:
    return request.form["text"][:LONGEST_TYPED]


@pages.get("")
def form() -> str:
    return render_template("typed.html", card=card_of(workspace().model), longest=LONGEST_TYPED)


@pages.post("")
def code() -> str:
    with loaded(chosen_card()) as coder:
        (prediction,) = coder.predict([_text()])
        effects = models.words_that_mattered(coder, _text())
    return render_template(
        "parts/typed.html",
        prediction=prediction,
        effects=effects,
        favours_rare=coder.choice.favours_rare,
        text=_text(),
    )


@pages.post("/attention")
def attention() -> str:
    with loaded(chosen_card()) as coder:
        result = models.attention(coder, _text(), gradients="gradients" in request.form)
    return render_template("parts/attention.html", result=result)
