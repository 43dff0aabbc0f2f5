"""The starter corpus's size, base rates, and agreement between its labelling passes."""

from collections import Counter
from statistics import mean, stdev

from dataset_script.omt_dataset import PAPER_COUNTS
from omt.corpus.starter import records
from omt.inference.language import language_flag
from omt.metrics.display import markdown_table
from omt.metrics.omt_metric.scores import score_labels
from omt.scheme import MOTIVES

REALISTIC = {"validation": ("commuters", "talkers"), "test": ("townspeople", "listeners")}


def _lengths(texts: list[str]) -> str:
    words = [len(text.replace(".", " ").split()) for text in texts]
    return f"{len(texts)} answers of {mean(words):.1f} words (sd {stdev(words):.1f})"


def main() -> None:
    splits = {name: records(name) for name in ("train", "validation", "test")}
    rows = [row for part in splits.values() for row in part]
    print(_lengths([row["text"] for row in rows]), "by", len({r["respondent"] for r in rows}))
    for name, part in splits.items():
        print(f"{name}: {_lengths([row['text'] for row in part])}")
    for name, briefs in REALISTIC.items():
        print(f"{briefs}: {_lengths([r['text'] for r in splits[name] if r['brief'] in briefs])}")
    for other, what in (("code_2", "two passes of the first reading"), ("code_3", "the readings")):
        both = [row for row in rows if row[other]]
        for name, end in (("codes", None), ("motives", 1)):
            scores = score_labels(*([row[c][:end] for row in both] for c in ("code_1", other)))
            print(f"{what}, {name}: agree on {scores['accuracy']:.3f}, kappa {scores['kappa']:.3f}")
    ours = Counter(row["code"][0] for row in rows)
    paper = {motive: sum(counts) for motive, counts in PAPER_COUNTS["train"].items()}
    rates = [(m, ours[m] / len(rows), paper[m] / sum(paper.values())) for m in MOTIVES]
    print(markdown_table(("motive", "starter corpus", "the paper's Table 3"), rates))
    print("Codes:", Counter(row["code"] for row in rows).most_common())
    for name, part in (("German", rows), ("English", records("test_english"))):
        flagged = sum(bool(language_flag(row["text"])) for row in part)
        print(f"{name} answers flagged not_german: {flagged} of {len(part)}")


if __name__ == "__main__":
    main()
