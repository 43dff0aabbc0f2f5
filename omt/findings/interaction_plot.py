"""An interaction as simple slopes, with their 95% bands."""

import io
from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from omt.errors import OmtError
from omt.findings.apa_tables import apa_interval, apa_number, digits_for
from omt.findings.cases import Sides
from omt.findings.equation import Equation, version_of
from omt.findings.formula import tree
from omt.findings.regression import Regression
from omt.findings.stats.resampling import Inference
from omt.messages import Language, Message, number, verbatim

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 41
_LEVELS = {
    -1: Message("1 SD below the mean"),
    0: Message("at the mean"),
    1: Message("1 SD above the mean"),
}
# They differ in their dashes as well as colour, so that they survive a black and white printer.
_COLOURS = ("#b3541e", "#525c6b", "#1f5fa8", "#2e7d5b", "#7a4b9c")
_DASHES = ("--", ":", "-", "-.")
_CAPTIONS = {
    "corrected": Message("Corrected with human codes, with 95% intervals."),
    "human": Message("With 95% intervals."),
    "uncorrected": Message("From the model's scores, uncorrected."),
}


class Line(NamedTuple):
    """The predictions at one value of the moderator."""

    level: Message
    points: pd.DataFrame  # estimate, low and high; NaN where there is none
    slope: Inference | None  # at the mean of the predictor, if that is a number


class SimpleSlopes(NamedTuple):
    predictor: str
    moderator: str
    positions: np.ndarray
    lines: list[Line]


def _pair(equation: Equation) -> list[str]:
    """The predictor and the moderator of the first interaction. A number suits the x axis."""
    for term in equation.formula.terms:
        names = equation.formula.names_in(*term)
        if len(term) == 2 == len(names):
            return sorted(names, key=lambda name: name in equation.cases.groups)
    raise OmtError(
        "There is no interaction of two variables to plot.", "Write one as in joy ~ M * explicit."
    )


def _fit(found: Regression) -> tuple[Equation, Sides]:
    if not found.fit or not found.fit[1].result:
        raise OmtError("There is no fitted regression to plot.")
    return found.fit


def simple_slopes(found: Regression) -> SimpleSlopes:
    """Other numbers are held at their mean, and other groups at their reference."""
    equation, sides = _fit(found)
    (predictor, moderator), groups = _pair(equation), equation.cases.groups
    symbols = {name: symbol for symbol, name in equation.formula.names.items()}
    version = version_of(sides)
    moments = {
        name: [0, 0]
        if name in groups
        else [m[version].item() for m in equation.moments(tree(symbol))]
        for name, symbol in symbols.items()
    }

    def predicted(at: Mapping[str, np.ndarray | float]) -> np.ndarray:
        values = np.broadcast_arrays(*(at.get(name, moments[name][0]) for name in symbols))
        return equation.predictors_at(dict(zip(symbols.values(), values, strict=True)), version)

    def inferences(weights: np.ndarray) -> list[Inference | None]:
        draws = sides.result and sides.result.combined(weights)
        return [sides.inference(draws, place) for place in range(len(weights))]

    (mean, deviation), seen = moments[predictor], equation.cases.values[predictor][version]
    positions = np.linspace(
        max(seen.min(), mean - 2 * deviation), min(seen.max(), mean + 2 * deviation), _POINTS
    )
    if predictor in groups:
        positions = np.arange(len(groups[predictor]), dtype=float)
    levels = [(moments[moderator][0] + n * moments[moderator][1], s) for n, s in _LEVELS.items()]
    if moderator in groups:
        levels = list(enumerate(map(verbatim, groups[moderator])))
    lines = []
    for value, level in levels:
        points = inferences(predicted({predictor: positions, moderator: value}))
        frame = pd.DataFrame([p or Inference(np.nan) for p in points], dtype=float)
        frame, slope = frame[["estimate", "low", "high"]], None
        if predictor not in groups:
            step = 1e-4 * deviation
            near = predicted({predictor: mean + np.array([-step, step]), moderator: value})
            slope = inferences(np.diff(near, axis=0) / (2 * step))[0]
        lines.append(Line(level, 1 / (1 + np.exp(-frame)) if found.is_logistic else frame, slope))
    return SimpleSlopes(predictor, moderator, positions, lines)


def _legend(line: Line, language: Language) -> str:
    text, slope = line.level.text(language), line.slope
    if slope:
        text += f": b = {apa_number(slope.estimate, language, digits_for(slope))}"
    if slope and slope.se:
        text += f" {apa_interval(slope.low, slope.high, language, digits_for(slope))}"
    return text


def _draw(axes: "Axes", found: Regression, language: Language) -> None:
    equation, slopes = _fit(found)[0], simple_slopes(found)
    groups, handles = equation.cases.groups.get(slopes.predictor), []
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: number(round(value, 12), "zg", language))
    for place, line in enumerate(slopes.lines):
        colour, dashes = _COLOURS[place % len(_COLOURS)], _DASHES[place % len(_DASHES)]
        x, (middle, low, high) = slopes.positions, line.points.to_numpy().T
        if groups:
            x = x + 0.06 * (place - (len(slopes.lines) - 1) / 2)
            axes.vlines(x, low, high, color=colour, linewidth=1.2)
            axes.set_xticks(slopes.positions, [fill(group, 18) for group in groups])
        else:
            axes.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
        marker = "o" if groups else ""
        handles += axes.plot(x, middle, color=colour, linestyle=dashes, marker=marker)
    predictor, moderator = (equation.cases.labels.get(name) or name for name in slopes[:2])
    outcome = verbatim(equation.outcome_name)
    if equation.is_logistic:
        outcome = Message("Probability that {name} is {value}", name=outcome, value=equation.event)
    axes.set_xlabel(fill(predictor, 80))
    axes.set_ylabel(fill(outcome.text(language), 50))
    axes.spines[["top", "right"]].set_visible(False)
    texts = [_legend(line, language) for line in slopes.lines]
    axes.figure.legend(
        handles,
        texts,
        title=fill(moderator, 80),
        loc="outside upper left",
        frameon=False,
        alignment="left",
    )
    caption = [_CAPTIONS[found.status]]
    if len(equation.formula.names_in(*equation.formula.factors)) > 2:
        caption.append(Message("Other variables are at their mean or reference group."))
    said = "\n".join(each.text(language) for each in caption)
    axes.figure.supxlabel(said, fontsize=8, color="#525c6b")


def interaction_plot(found: Regression, language: Language = "en", form: str = "png") -> bytes:
    """`form` is png, svg or pdf."""
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    with matplotlib.rc_context(
        {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "omt"}
    ):
        canvas, stream = Canvas((6.5, 4.8), layout="constrained"), io.BytesIO()
        _draw(canvas.add_subplot(), found, language)
        undated = dict.fromkeys(("Date", "Creator", "Format", "Type")) if form == "svg" else None
        canvas.savefig(stream, format=form, dpi=200, metadata=undated)
    return stream.getvalue()
