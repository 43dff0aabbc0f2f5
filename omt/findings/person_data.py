"""People's scores and variables as plain data, for regressions and correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omt.messages import Message


@dataclass(frozen=True)
class PersonData:
    """A row for each included person and wave."""

    # words, nicht, given, kept variables, and `wave` if there are several. Numbers are floats with
    # NaN; groups and wave are pd.Categorical with the reference first.
    known: pd.DataFrame
    # The model's person scores, named as in `omt score`. NaN where unknown; no columns if no model
    # coded.
    model: pd.DataFrame
    # The same from the model's probabilities, which predict better. Else it equals `model`.
    expected: pd.DataFrame
    human: pd.DataFrame  # the same from humans' codes; NaN outside the sample
    people: np.ndarray  # each row's person, numbered from 0
    sampled: np.ndarray  # the row is in the random sample of whole people, or everyone was coded
    strata: np.ndarray  # one for each person; within each, the sample is a simple random one
    labels: Mapping[str, str]  # for tables
    # If coders skipped answers: `human` for each code that all of those might have.
    if_skipped: Sequence[pd.DataFrame] = ()
    remarks: Sequence[Message] = ()  # on how the scores came about, for a published table
