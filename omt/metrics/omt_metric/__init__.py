"""The `evaluate` module. Its two files stand alone: they are copied to the Hub."""

from pathlib import Path

METRIC_FILE = str(Path(__file__).with_name("omt_metric.py"))  # what evaluate.load takes
