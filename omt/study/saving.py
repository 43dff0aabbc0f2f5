"""Put a study on disk."""

from contextlib import closing
from pathlib import Path

from omt.errors import OmtError
from omt.files import check_output_file
from omt.messages import verbatim
from omt.study.database import SUFFIX, is_blank
from omt.study.importing import AnotherStudyError, add_survey
from omt.study.overwrite_guard import check_no_human_work
from omt.study.sources import Reading
from omt.study.store import Store


def save_as(store: Store, path: Path, overwrite: bool) -> Store:
    """The study in its new file."""
    if path.suffix.lower() != SUFFIX:
        raise OmtError("{path}: a study's name must end in {suffix}.", path=path, suffix=SUFFIX)
    check_output_file(path)
    if not overwrite:
        check_no_human_work(path, store)
    store.database.write_to(path)
    return Store.open(path)


def save_into(reading: Reading, path: Path, overwrite: bool) -> Store:
    """Add a table to the study at `path`, or start that study.

    With `overwrite`, the study starts anew unless the table has every one of its answers.
    """
    if is_blank(path):
        with closing(reading.stored()) as fresh:
            if fresh.database.write_to(path, replace=False):  # unless another process was quicker
                return Store.open(path)
    opened = False
    try:
        with closing(Store.open(path)) as store, store.database.transaction():
            opened = True
            if add_survey(store, *reading) and overwrite:
                raise AnotherStudyError(verbatim(path.name))  # so that it starts anew
    except OmtError as error:
        if not overwrite or (opened and not isinstance(error, AnotherStudyError)):
            raise
        with closing(reading.stored()) as fresh:
            fresh.database.write_to(path)
    return Store.open(path)
