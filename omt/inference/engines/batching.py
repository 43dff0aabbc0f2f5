"""Batches by token budget, so that short answers never wait for padding."""

from collections.abc import Iterator, Sequence


def sorted_batches(
    rows: Sequence[Sequence[int]], budget: int, same_length: bool = False
) -> Iterator[list[int]]:
    """Indices of rows of similar length, about `budget` tokens at a time."""
    batch: list[int] = []
    lengths = list(map(len, rows))
    for index in sorted(range(len(rows)), key=lengths.__getitem__):
        length = lengths[index]
        full = (len(batch) + 1) * length > budget
        if batch and (full or (same_length and length != lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
