"""The `omt` command."""

from collections.abc import Sequence
from typing import Annotated

import typer

from omt import __version__
from omt.cli import app as app_command
from omt.cli import (
    distilling,
    explaining,
    findings,
    hypotheses,
    models,
    research,
    roster,
    sharing,
    study,
)
from omt.cli.console import console
from omt.cli.repeats import OnceCommand

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(study.code, study.review, study.score),
    *(roster.people, roster.waves, roster.variables, roster.coders, roster.samples),
    *(findings.estimate, findings.agreement, findings.report, findings.plan, findings.pick),
    *(hypotheses.regress, hypotheses.mediate, hypotheses.describe, hypotheses.share),
    *(models.train, distilling.distill, models.evaluate),
    *(explaining.explain, app_command.app),
    *(sharing.export, sharing.publish),
    *(research.compare, research.stats, research.tune),
):
    app.command(cls=OnceCommand)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _omt(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Code German answers to the Operant Motive Test."""


def main(arguments: Sequence[str] | None = None) -> None:
    with console():
        app(arguments, prog_name="omt")
