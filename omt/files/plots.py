"""Figures that need no screen and are saved atomically."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omt.files import atomic_file


@contextmanager
def figure(
    path: Path, width: float, height: float, rows: int = 1, columns: int = 1
) -> Iterator[Any]:
    """Yield a flat array of axes, then save them as a PNG."""
    import matplotlib
    from matplotlib.figure import Figure

    style: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.rc_context(style):  # a $ in users' text stays a $
        canvas = Figure((width, height), dpi=110, layout="constrained")
        yield canvas.subplots(rows, columns, squeeze=False).ravel()
        with atomic_file(path) as scratch:
            canvas.savefig(scratch, format="png")
