"""The options that say how a table is read. A command gets them as one Layout."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from omt.jobs import Layout

Command = Callable[..., None]

_SEVERAL = "COLUMNS"
_OPTIONS = {
    "id_column": (str, "The id column; in a wide file, the person's.", None),
    "text_column": (str, "The answer column of a long table.", None),
    "participant_column": (str, "The column that tells people apart.", None),
    "picture_column": (str, "The picture, in a long table.", None),
    "question_column": (str, "The question, in a long table.", None),
    "wave_column": (str, "The column that tells waves apart.", None),
    "answers": (str, "The answer columns of a wide file: 'OM*' or 'v_3..v_47'.", _SEVERAL),
    "wave_answers": (
        list[str],
        "One wave's answer columns. Give it for each wave.",
        "WAVE=COLUMNS",
    ),
    "per_picture": (int, "Questions for each picture.", None),
    "questions": (str, "Which of each picture's questions to code.", "1,2,3"),
    "accept": (bool, "Read the file as the command proposed when it stopped.", None),
    "code_columns": (str, "The columns that hold a lab's own codes.", _SEVERAL),
    "keep": (list[str], "Your own variables to carry along, as 'age,group'.", _SEVERAL),
    "sheet": (str, "The workbook's sheet.", None),
    "encoding": (str, "The file's encoding, such as cp1252.", None),
    "layout": (Path, "A layout from omt code --save-layout.", None),
}
ALL = tuple(_OPTIONS)
OF_CODES = (
    "participant_column",
    "wave_column",
    "code_columns",
    "keep",
    "sheet",
    "encoding",
    "layout",
)
OF_CORPUS = ("text_column", "participant_column", "sheet", "accept")


def _parameter(name: str) -> Parameter:
    kind, text, metavar = _OPTIONS[name]
    flag = [f"--{name}"] if kind is bool else []  # without a --no- twin
    option: Any = Annotated[kind | None, Option(*flag, help=text, metavar=metavar)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)


def takes(*names: str) -> Callable[[Command], Command]:
    """Add these options to a command, in place of its first parameter."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            named = {name: given.pop(name) for name in names}
            saved, columns = named.pop("layout", None), Layout(**named)
            command(Layout.load(saved).overridden_by(columns) if saved else columns, **given)

        _, *own = signature(command).parameters.values()
        parameters = [*own, *map(_parameter, names)]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
