"""Options and checks that several commands share."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from omt.jobs import Result
from omt.messages import Language

logger = logging.getLogger("omt")

MODEL_HELP = "starter, starter-multilingual, a model folder, or a Hub id."
TABLE_HELP = "The .csv, .tsv, .xlsx, .sav, .jsonl or .parquet to write."

Model = Annotated[str, Option(help=MODEL_HELP)]
Data = Annotated[
    list[str],
    Option(
        default_factory=lambda: ["starter"],
        show_default="starter",
        help="starter, a table, a study, a dataset's folder or Hub id, a PSE file, or a GermEval "
        "folder or zip. Repeat it to pool several.",
    ),
]
Coded = Annotated[Path, Argument(help="A study, or a table coded by omt code or by humans.")]
Folder = Annotated[Path, Option(help="The folder to write.")]
TableFile = Annotated[Path, Option(help=TABLE_HELP)]
ResultFile = Annotated[
    Path | None, Option(help="A table such as .xlsx or .csv; or .docx, for APA tables.")
]
CoderName = Annotated[str | None, Option(help="The human who gave the codes in the table.")]
German = Annotated[bool, Option("--german-excel", help="CSV with semicolons and decimal commas.")]
Speech = Annotated[Language, Option(help="English or German.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Fast = Annotated[
    bool,
    Option("--fast", help="8 bits on the CPU (needs the extra fast), half precision on a GPU."),
]
Device = Annotated[str, Option(help="cpu, cuda, cuda:N or mps. auto takes a GPU if there is one.")]
Dtype = Annotated[str, Option(help="float32, float16 or bfloat16. auto leaves it to --fast.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
OverwriteCodes = Annotated[
    bool, Option("--overwrite", help="Replace even a file that was edited or has human codes.")
]
Suggestions = Annotated[
    bool,
    Option(
        "--suggestions",
        help="Show the model's codes, except in a random sample.",
    ),
]
HumanOnly = Annotated[
    bool, Option("--human-only", help="Of a reviewed table, use only the human's codes.")
]
Seed = Annotated[int, Option(min=0, max=2**31, help="Decides splits, samples and training.")]
Epochs = Annotated[int | None, Option(min=1, help="Instead of the recipe's or system's own.")]
Encoders = Annotated[
    list[str] | None,
    Option("--encoder", help="NAME replaces German BERT; xlm=NAME and the like replace another."),
]
Vectors = Annotated[Path | None, Option(help="A fastText .vec or .bin file.")]
FewestCodes = Annotated[int, Option(min=0, help="Flag people with fewer non-zero codes.")]


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


def tell(result: Result[Any], language: Language = "en") -> None:
    """On standard error."""
    for note in (*result.notes, *result.warnings):
        logger.warning(note.text(language))
