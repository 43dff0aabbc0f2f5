"""The one door: each job is a function, which the commands, the app and the Python API call.

A job on a study returns a `Result`. The names below are what its callers need to put a request.
"""

from omt.corpus import DEFAULT_SEED
from omt.files import STUDY_SUFFIX as SUFFIX
from omt.findings.improving import USUAL_PICKS
from omt.findings.stats.intervals import Population
from omt.inference.coder import Coder
from omt.inference.model_info import ModelInfo
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.study.persons import FEWEST_CODES, Whose
from omt.study.placing import Adding
from omt.study.records import Filter
from omt.study.sampling import DOUBTFUL_BELOW
from omt.survey.layout import Layout

__all__ = [
    "DEFAULT_SEED",
    "DOUBTFUL_BELOW",
    "FEWEST_CODES",
    "SUFFIX",
    "USUAL_PICKS",
    "Adding",
    "Coder",
    "Filter",
    "Layout",
    "ModelInfo",
    "OpenStudy",
    "Population",
    "Result",
    "Whose",
]
