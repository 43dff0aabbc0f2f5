"""The model's, the human sample's and the corrected estimate, side by side."""

import io
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from omt.errors import OmtError
from omt.files import atomic_file
from omt.files.guard import check_output_file, note_written
from omt.findings.estimates import Estimates, by_topic, main_codes
from omt.findings.figures import Figure
from omt.findings.stats.intervals import Interval
from omt.messages import Language, Message, number
from omt.scheme import name_of

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SIDES = {
    "model": Message("model alone"),
    "human": Message("human codes alone"),
    "corrected": Message("corrected"),
}
_MOST_PANELS = 8
_FORMATS = (".png", ".svg", ".pdf")
# They differ in shape as well as colour, so that they survive a black and white printer.
_MARKS = {
    "model": (-0.24, "x", "#b3541e", 0.0),
    "human": (0.0, "s", "#8a93a0", 1.2),
    "corrected": (0.24, "o", "#1f5fa8", 2.4),
}
_SCOPES = {
    "study": Message("95% intervals for this study's answers"),
    "people": Message("95% intervals for the population"),
    None: Message("uncorrected"),
}


def headline(estimates: Estimates, most: int | None = _MOST_PANELS) -> list[Figure]:
    """The motives' rates and the comparisons. Of many, those over all waves come first."""
    topics = by_topic(estimates.figures)
    compared = [f.code for f in estimates.figures if f.topic.quantity != "rate"]
    codes = set(compared or main_codes([figure.code for figure in estimates.figures]))
    candidates = [
        topic
        for topic, own in topics.items()
        if topic.quantity != "mean"
        and not (topic.quantity == "slope" and topic.wave)
        and not (topic.quantity == "change" and topic.group)
        and (topic.quantity == "rate" or any(figure.result for figure in own))
    ]
    shown = sorted(candidates, key=lambda t: bool(t.wave and not t.baseline))[:most]
    return [f for f in estimates.figures if f.topic in shown and f.code in codes]


def _sides(figure: Figure) -> dict[str, Interval]:
    corrected = figure.result if figure.status == "corrected" else None
    sides = {"model": figure.model, "human": figure.human, "corrected": corrected}
    return {name: interval for name, interval in sides.items() if interval}


def _panel(axes: "Axes", figures: Sequence[Figure], language: Language) -> None:
    for place, figure in enumerate(figures):
        for side, (value, low, high) in _sides(figure).items():
            offset, marker, colour, width = _MARKS[side]
            if low is not None and high is not None:
                axes.plot([low, high], [place + offset] * 2, color=colour, linewidth=width)
            label = SIDES[side].text(language)
            axes.plot(value, place + offset, marker, color=colour, markersize=5, label=label)
    axes.axvline(0, color="#525c6b", linewidth=0.7, zorder=0)
    axes.set_yticks(
        range(len(figures)), [fill(name_of(f.code).text(language), 22) for f in figures]
    )
    axes.set_ylim(len(figures) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(lambda value, _: number(round(value, 12), "zg", language))
    axes.set_title(fill(figures[0].topic.title.text(language), 44), fontsize=10, loc="left")
    scope = next((figure.population for figure in figures if figure.population), None)
    axes.set_xlabel(_SCOPES[scope].text(language), fontsize=8, color="#525c6b")


def _render(figures: Sequence[Figure], language: Language, form: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure as Canvas
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    panels = list(by_topic(figures).values())
    columns = min(2, len(panels))
    rows, height = -(-len(panels) // columns), 1 + 0.36 * max(map(len, panels))
    with matplotlib.rc_context(
        {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "omt"}
    ):
        canvas = Canvas(
            (6.5 if columns == 1 else 8.6, 0.4 + rows * height),
            layout=ConstrainedLayoutEngine(hspace=0.1, wspace=0.06),
        )
        marks: dict[str, Artist] = {}
        scale = None  # which all differences and changes share
        for place, own in enumerate(panels, 1):
            compares = own[0].topic.quantity in ("difference", "change", "change_difference")
            axes = canvas.add_subplot(rows, columns, place, sharex=scale if compares else None)
            scale = axes if compares else scale
            _panel(axes, own, language)
            handles, labels = axes.get_legend_handles_labels()
            marks.update(zip(labels, handles, strict=True))
        canvas.legend(
            [*marks.values()], [*marks], loc="outside upper center", ncols=3, frameon=False
        )
        stream = io.BytesIO()
        undated = dict.fromkeys(("Date", "Creator", "Format", "Type")) if form == "svg" else None
        canvas.savefig(stream, format=form, dpi=200, metadata=undated)
    return stream.getvalue()


def estimate_plot(figures: Sequence[Figure], language: Language = "en") -> str:
    """An <svg> element, in which all text is escaped."""
    drawing = _render(figures, language, "svg").decode()
    return drawing[drawing.index("<svg") :]


def check_plot(path: Path, *inputs: Path | None, overwrite: bool = False) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise OmtError("{path}: end a plot's name in .png, .svg or .pdf.", path=path)
    check_output_file(path, *inputs, overwrite=overwrite, looks_ours=True)


def save_plot(path: Path, figures: Sequence[Figure], language: Language = "en") -> None:
    write_plot(path, _render(figures, language, path.suffix.lower()[1:]))


def write_plot(path: Path, drawing: bytes) -> None:
    with atomic_file(path) as scratch:
        scratch.write_bytes(drawing)
    note_written(path)
