"""The example export: invented people in two waves, with model-written answers."""

from pathlib import Path

from omt.jobs.studies import OpenStudy, open_study
from omt.survey.layout import Layout

VARIABLES = ("Gruppe", "Alter")

_NAME = "two_waves.csv"


def example_file() -> Path:
    """A wheel has it beside this file; a checkout has it among the examples."""
    here = Path(__file__).parent
    return here / _NAME if (here / _NAME).exists() else here.parents[1] / "examples" / _NAME


def example_study() -> OpenStudy:
    return open_study(example_file(), Layout(keep=VARIABLES), codes="any")
