"""Self-contained HTML pages. Every value is escaped, so users' text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from omt.errors import OmtError
from omt.files import write_text
from omt.files.guard import begins_with, check_output_file, check_place, note_written
from omt.files.tables import SUFFIXES


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("omt"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def check_page(output: Path, *inputs: Path | None, overwrite: bool = False) -> None:
    check_place(output, *inputs)
    if output.suffix.lower() in (*SUFFIXES, ".omt"):
        raise OmtError(
            "{output} is a table's or a study's name.",
            "End the page's name in .html.",
            output=output,
        )
    is_page = begins_with(output, b"font-variant-numeric")
    check_output_file(output, overwrite=overwrite, looks_ours=is_page)


def write_page(path: Path, page: str) -> None:
    write_text(path, page)
    note_written(path)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)
