"""omt explain"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from omt.cli import options as shared
from omt.cli.columns import OF_CORPUS, takes
from omt.cli.options import logger
from omt.errors import OmtError
from omt.jobs import Layout, models


@takes(*OF_CORPUS)
def explain(
    columns: Layout,
    model: shared.Model,
    text: Annotated[str | None, Argument(help="One answer.")] = None,
    as_json: shared.Json = False,
    html: Annotated[Path | None, Option(help="Also write the answer, highlighted.")] = None,
    gradients: Annotated[
        bool, Option("--gradients", help="Add integrated gradients for motive and level.")
    ] = False,
    data: Annotated[str | None, Option(help="Analyse a labelled corpus instead.")] = None,
    output: Annotated[Path | None, Option(help="The folder for the corpus analysis.")] = None,
    words: Annotated[
        list[str] | None, Option("--word", help="For a context tree; by default nicht and sind.")
    ] = None,
    base: Annotated[str | None, Option(help="The encoder before fine-tuning.")] = None,
    sample: Annotated[int, Option(min=1, help="The most answers to analyse.")] = 1000,
    gradient_sample: Annotated[int, Option(min=1, help="Answers for faithfulness.")] = 50,
    overwrite: shared.Overwrite = False,
) -> None:
    """Show what a model attends to, in one answer or across a corpus."""
    if (text is None) == (data is None) or (data is None) != (output is None):
        raise OmtError("Give either an answer in quotation marks, or --data with --output.")
    if data and output:
        how = {"base": base, "sample": sample, "gradient_sample": gradient_sample}
        chosen = words or ["nicht", "sind"]
        print(models.analyse(model, data, columns, output, overwrite, words=chosen, **how))
        logger.info("Wrote %s", output)
        return
    result, shown = models.explain(model, text or "", gradients, html, overwrite)
    if as_json:
        shared.print_json(result)
    else:
        print(shown)
