"""A model on text unlike its training data: other writers' answers, and real expert-coded text.

    python benchmarks/outside.py --model starter --pse pse_newpic.tsv --paper paper.txt

These data only measure. Nothing may be trained or chosen on them.
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import machine
from omt import load
from omt.corpus import Row
from omt.corpus.starter import records
from omt.inference.coder import Coder, Prediction
from omt.jobs.sources import load_corpus
from omt.metrics.display import markdown_table
from omt.training.runs import record_outside_scores
from people import person_iccs
from starter import REALISTIC

Pairs = Sequence[tuple[Row, Prediction]]


class Figure(NamedTuple):
    data: str
    measure: str
    value: float
    n: int


def _coded(coder: Coder, rows: Sequence[Row]) -> Pairs:
    return list(
        zip(rows, coder.predict([row.text for row in rows], any_language=True), strict=True)
    )


def _share(data: str, measure: str, values: Sequence[float]) -> Figure:
    return Figure(data, measure, float(mean(values)), len(values))


def on_answers(data: str, pairs: Pairs) -> list[Figure]:
    return [
        _share(data, "codes right", [p.code == row.label for row, p in pairs]),
        _share(data, "motives right", [p.motive == row.label[0] for row, p in pairs]),
        _share(data, "mean confidence", [p.confidence or 0 for _, p in pairs]),
        _share(data, "flagged unfamiliar", ["unfamiliar" in p.flags for _, p in pairs]),
    ]


def on_pse(coder: Coder, path: str) -> list[Figure]:
    """The experts' system has no F, and its "none" is another thing than the OMT's."""
    pairs = _coded(coder, load_corpus(path).rows)
    with_motive = [(row, p) for row, p in pairs if row.label != "0"]
    data = "Real PSE sentences with one expert-coded motive (another test than the OMT)"
    right = [max("ALM", key=p.motive_probabilities.__getitem__) == r.label for r, p in with_motive]
    people = len({row.group for row, _ in pairs})
    return [
        _share(data, "right among A, L and M", right),
        _share(data, "flagged unfamiliar", ["unfamiliar" in p.flags for _, p in with_motive]),
        *(
            Figure("The people who wrote the PSE sentences", f"ICC of {what}", value, people)
            for what, value in person_iccs(pairs).items()
        ),
    ]


def on_starter(coder: Coder, english: bool) -> list[Figure]:
    test = load_corpus("starter").part("test")
    pairs, caveat = _coded(coder, test), "(model-written and model-labelled)"
    realistic = [pair for pair in pairs if pair[0].id.startswith(REALISTIC["test"])]
    figures = [
        *on_answers(f"The starter corpus's test split {caveat}", pairs),
        *on_answers(f"Its answers of realistic length {caveat}", realistic)[:3],
    ]
    if english:
        rows = [Row(r["id"], r["text"], r["code"]) for r in records("test_english")]
        figures += on_answers(f"Its English versions {caveat}", _coded(coder, rows))[:3]
    return figures


def on_paper(coder: Coder, path: Path) -> list[Figure]:
    """Tables 1 and 12: a motive, a tab, the answer in word pieces, a translation in brackets."""
    found = re.findall(r"^([ALMFO])\t([^(\t\n]{40,})\(", path.read_text("utf-8"), re.MULTILINE)
    rows = [Row("", text.replace(" ##", ""), motive.replace("O", "0")) for motive, text in found]
    pairs, data = _coded(coder, rows), "The paper's expert-coded OMT answers"
    return [
        _share(data, "motives right", [p.motive == row.label for row, p in pairs]),
        _share(data, "flagged unfamiliar", ["unfamiliar" in p.flags for _, p in pairs]),
    ]


def on_unrelated(coder: Coder, paths: Sequence[Path]) -> list[Figure]:
    """Each paragraph of at least 12 words, cut to the length of an answer."""
    figures = []
    for path in paths:
        paragraphs = (part.split() for part in re.split(r"\n%?\s*\n", path.read_text("utf-8")))
        texts = [" ".join(words[:25]) for words in paragraphs if len(words) >= 12][:200]
        assert coder.familiarity, "The model has no familiarity.json."
        flags = coder.familiarity.unfamiliar(texts).tolist()
        figures.append(_share(f"Unrelated text: {path.name}", "flagged unfamiliar", flags))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="starter")
    parser.add_argument("--pse", help="a file of the PSE database")
    parser.add_argument("--paper", type=Path, help="the paper as text, with its tables")
    parser.add_argument("--unrelated", type=Path, nargs="*", default=[], help="other German text")
    parser.add_argument("--english", action="store_true", help="also the test split in English")
    parser.add_argument("--record", action="store_true", help="put the figures on the model's card")
    arguments = parser.parse_args()
    if arguments.record and not Path(arguments.model).is_dir():
        parser.error("--record needs a model's folder")
    coder, figures = load(arguments.model), []
    if arguments.pse:
        figures += on_pse(coder, arguments.pse)
    if arguments.paper:
        figures += on_paper(coder, arguments.paper)
    figures += on_starter(coder, arguments.english)
    unrelated = on_unrelated(coder, arguments.unrelated)
    print(machine.describe(), markdown_table(Figure._fields, figures + unrelated), sep="\n\n")
    if arguments.record:
        shown = [figure for figure in figures if figure.measure != "flagged unfamiliar"]
        record_outside_scores(Path(arguments.model), [figure._asdict() for figure in shown])


if __name__ == "__main__":
    main()
