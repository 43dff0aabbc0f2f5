"""omt distill"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.cli.options import logger
from omt.data.corpora import STARTER
from omt.data.corpus import DEFAULT_SEED, Corpus, Row
from omt.engines.about import PROVENANCE, read_about
from omt.errors import OmtError
from omt.io.files import check_output_folder
from omt.io.limits import check_input_file
from omt.layouts.answers import is_empty
from omt.layouts.codes import has_codes, open_codes
from omt.layouts.layout import Layout
from omt.layouts.survey import open_survey
from omt.loading import find_model
from omt.metrics.display import result_text
from omt.study.database import is_study_file
from omt.study.store import Store
from omt.training.recipes import STUDENT


def _answers(path: Path, layout: Layout) -> list[Row]:
    """The answers in a study or any table, without the codes that they may have."""
    check_input_file(path)
    if is_study_file(path):
        with closing(Store.open(path)) as store:
            rows = [Row(a.id, a.text, "", a.participant) for a in store.answers()]
    else:
        table = layout.open(path)
        survey = open_codes(table, layout) if has_codes(table) else open_survey(table, layout)
        rows = [Row(a.id, a.text, "", a.participant) for a in survey.answers()]
    if not (rows := [row for row in rows if not is_empty(row.text)]):
        raise OmtError(f"{path} holds no answers. See how it is read with: omt code {path} --check")
    return rows


def _is_plain_export(data: str, layout: Layout) -> bool:
    path = Path(data)
    if data == STARTER or not path.is_file() or path.suffix.lower() == ".zip":
        return False
    return not is_study_file(path) and not has_codes(layout.open(path))


def distill(
    model: Annotated[str, Option(help="The teacher: a model folder, or a Hub id.")],
    output: shared.Folder,
    data: Annotated[
        str, Option(help="starter, or any data that omt train takes. A table needs no codes.")
    ] = STARTER,
    unlabelled: Annotated[
        list[Path] | None, Option(help="A survey export or study with more answers. Repeatable.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="What to cut the student from: an encoder, or the teacher.")
    ] = None,
    layers: Annotated[int | None, Option(min=1, help="How many of its layers to keep.")] = None,
    epochs: shared.Epochs = None,
    learning_rate: Annotated[float | None, Option(help="Instead of the recipe's own.")] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**31, help="By default the teacher's, for the same splits.")
    ] = None,
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
    human_only: shared.HumanOnly = False,
    overwrite: shared.Overwrite = False,
    device: shared.Device = "auto",
) -> None:
    """Train a small, quick model to code like a large one. Run it again to resume."""
    files, teacher = unlabelled or [], find_model(model)
    check_output_folder(output, PROVENANCE, overwrite, inputs=[teacher, data, *files])
    recipe = STUDENT.changed({"epochs": epochs, "learning_rate": learning_rate})
    layout = Layout(text_column=text_column, participant_column=participant_column, sheet=sheet)
    more = [row.text for path in files for row in _answers(path, Layout())]
    if _is_plain_export(data, layout):
        description = "a table of unlabelled answers supplied by the user"
        corpus = Corpus("table", description, _answers(Path(data), layout))
        logger.info("Data: %s (%d rows)", description, len(corpus.rows))
    else:
        corpus = shared.read_corpus(data, text_column, participant_column, sheet, human_only)
        if corpus.kind == "table" and Path(data).is_file():
            coded = {row.text for row in corpus.rows}
            more += [row.text for row in _answers(Path(data), layout) if row.text not in coded]
    if seed is None:
        seed = read_about(teacher, hashing=False).provenance.get("seed", DEFAULT_SEED)
    from omt import distilling

    student = distilling.distill(
        *(model, corpus, more, output),
        seed=seed,
        encoder=encoder,
        layers=layers,
        recipe=recipe,
        overwrite=overwrite,
        device=device,
    )
    if student.metrics:
        print(result_text(student.metrics, corpus.description))
    compared = student.provenance["teacher"]
    print(f"It gives the teacher's code to {compared['agreement']:.1%} of {compared['n']} answers.")
    if student.notice:
        logger.warning(student.notice)
    logger.info("Saved %s. It is quickest with --fast.", output)
