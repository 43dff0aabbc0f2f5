"""`--data`: one or several sources of labelled answers, studies among them, as one corpus."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from omt.data.corpora import Data, load_corpus
from omt.data.corpus import Corpus, pooled
from omt.errors import OmtError
from omt.layouts.layout import Layout
from omt.study.corpus import study_corpus
from omt.study.database import is_study_file
from omt.study.store import Store

logger = logging.getLogger(__name__)


def listed(data: "Data | Sequence[Data]") -> list[Data]:
    return list(data) if isinstance(data, list | tuple) else [data]


def read_sources(
    data: "Data | Sequence[Data]",
    layout: Layout,
    human_only: bool = False,
    with_samples: bool = False,
) -> Corpus:
    """Of a study, the random samples are read only `with_samples`."""
    corpora = []
    for source in listed(data):
        if isinstance(source, str | os.PathLike) and is_study_file(Path(source)):
            with closing(Store.open(Path(source))) as store:
                corpus = study_corpus(store, human_only, with_samples)
        else:
            corpus = load_corpus(source, layout, human_only)
        logger.info("Data: %s (%d rows)", corpus.description, len(corpus.rows))
        for note in corpus.notes:
            logger.warning("  %s", note)
        corpora.append(corpus)
    if not corpora:
        raise OmtError("The list of data is empty. Give at least one source.")
    return pooled(corpora)
