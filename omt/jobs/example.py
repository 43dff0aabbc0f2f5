"""What a new user has before any download: a coded study, and the starter model's records.

The study's people are invented, and its answers model-written. To code it anew:
omt code examples/two_waves.csv --keep Gruppe,Alter --model starter --output omt/jobs/example.csv
"""

from pathlib import Path

from omt.inference import starter
from omt.jobs.studies import OpenStudy, open_study
from omt.survey.layout import Layout

VARIABLES = ("Gruppe", "Alter")


def example_study() -> OpenStudy:
    return open_study(Path(__file__).with_name("example.csv"), Layout(keep=VARIABLES))


def starter_records() -> Path:
    """A folder that describes the starter model. The model itself is fetched by its name."""
    return starter.SHIPPED / "starter"
