"""Invented files in the GermEval 2020 format."""

import tiny


def write(folder, split, texts, labels=None):
    """`texts` and `labels` are the lines after the header, as bytes."""
    place = folder / f"{split}_data_sets"
    place.mkdir(parents=True, exist_ok=True)
    for kind, header, lines in (
        ("texts", b"UUID\tOMT_text", texts),
        ("labels", b"UUID\tmotive\tlevel", labels),
    ):
        if lines is not None:
            (place / f"psychopred_task2_{split}_{kind}.tsv").write_bytes(
                b"\n".join([header, *lines]) + b"\n"
            )
    return folder


def learnable(folder, test_labels=True):
    for seed, (split, people) in enumerate({"train": 3, "dev": 1, "test": 1}.items()):
        rows = tiny.rows(people, seed=seed)
        labels = [f"{split}{r.id}\t{r.label[0]}\t{r.label[-1]}".encode() for r in rows]
        texts = [f"{split}{r.id}\t{r.text}".encode() for r in rows]
        write(folder, split, texts, labels if test_labels or split != "test" else None)
    return folder
