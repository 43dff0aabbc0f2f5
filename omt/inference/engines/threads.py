"""A batch for each core is faster than all cores on one batch, where they wait for each other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Batch = TypeVar("Batch")
Output = TypeVar("Output")


def side_by_side(run: Callable[[Batch], Output], batches: Sequence[Batch]) -> list[Output]:
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        # The shortest answers go last, to even out the end.
        return list(pool.map(run, reversed(batches)))[::-1]
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
