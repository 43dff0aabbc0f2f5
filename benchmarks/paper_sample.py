"""Write the 3,000 starter answers on which docs/results.md compares the paper's systems.

Like the paper's answers, each has one code: that of the first labelling pass.
"""

import argparse
from pathlib import Path

from omt.corpus.starter import records
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.files.variables import Cell

BRIEFS = ("students", "clinic", "managers", "pupils", "panel", "visitors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the table to write")
    rows: list[list[Cell]] = [
        [row["id"], row["respondent"], row["text"], row["code_1"], split]
        for split in ("train", "validation", "test")
        for row in records(split)
        if row["brief"] in BRIEFS
    ]
    columns = ["id", "participant", "text", "code", "split"]
    write_table(parser.parse_args().output, Sheet(columns, rows))


if __name__ == "__main__":
    main()
