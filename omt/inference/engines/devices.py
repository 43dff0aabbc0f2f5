"""Where a model runs, and in which precision."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

from omt.errors import OmtError, first_line
from omt.messages import Message, Remedy

_DTYPES = {
    **dict.fromkeys(("float32", "fp32"), torch.float32),
    **dict.fromkeys(("float16", "fp16", "half"), torch.float16),
    **dict.fromkeys(("bfloat16", "bf16"), torch.bfloat16),
}
_CPU_STATE_SIZE = 512 * 768  # numbers in a batch's states; more would leave the cache
_FEWEST_GPU_TOKENS, _MOST_GPU_TOKENS = 1024, 65536
_STATES_IN_USE = 24  # at its peak, a layer holds about this many states' worth for each token
_USE_CPU = Message(
    "Or use the CPU.",
    Remedy(
        "Add --device cpu, or set CUDA_VISIBLE_DEVICES=-1.",
        "Start the app with CUDA_VISIBLE_DEVICES=-1.",
    ),
)


class Placement(NamedTuple):
    device: torch.device = torch.device("cpu")
    dtype: torch.dtype = torch.float32  # int8 stands for the engine in fast.py

    @property
    def variant(self) -> str:
        return "exact" if self.dtype == torch.float32 else str(self.dtype).removeprefix("torch.")

    def token_budget(self, width: int) -> int:
        """Tokens in a batch, for an encoder of this width. A GPU fills half its free memory."""
        if self.device.type == "cpu":
            return _CPU_STATE_SIZE // width
        if self.device.type == "cuda":
            free = torch.cuda.mem_get_info(self.device)[0]
        else:
            free = torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
        fitting = free // 2 // (_STATES_IN_USE * width * self.dtype.itemsize)
        return max(_FEWEST_GPU_TOKENS, min(fitting, _MOST_GPU_TOKENS))


@contextmanager
def enough_memory(option: str = "") -> Iterator[None]:
    """CUDA has an error type for a lack of memory. MPS says it in words. `option` needs less."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise OmtError(
            "The GPU ran out of memory. Close what else uses it.{less} {use_cpu}",
            less=Message(" Or try {option}.", option=option) if option else "",
            use_cpu=_USE_CPU,
        ) from error


def _usable(device: torch.device) -> torch.device:
    """torch also lists a GPU for which it has no code, and fails only when it computes there."""
    rank = os.environ.get("LOCAL_RANK")  # a launcher gives each process a GPU of its own
    own = f"cuda:{rank}" if rank and device == torch.device("cuda") else device
    try:
        with enough_memory():
            (torch.ones(1, device=own) + 1).item()
    except RuntimeError as error:
        raise OmtError(
            "This build of torch cannot use the GPU {device} ({cause}).",
            "Install one that can from https://pytorch.org. {use_cpu}",
            cause=first_line(error),
            use_cpu=_USE_CPU,
            device=own,
        ) from error
    return device


def find_device(name: str) -> torch.device:
    counts = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return _usable(torch.device(present[0]))
    parts = re.fullmatch(r"(cpu|cuda|mps)(?::(\d{1,3}))?", name)
    if not parts:
        raise OmtError(
            "There is no device {name!r}.", "Choose auto, cpu, cuda, cuda:N or mps.", name=name
        )
    if int(parts[2] or 0) >= counts[parts[1]]:
        raise OmtError(
            "torch finds no device {name} on this computer.",
            "Choose from {choices:, }, or install a build of torch for your GPU.",
            name=name,
            choices=present,
        )
    return _usable(torch.device(parts[1], int(parts[2])) if parts[2] else torch.device(name))


def place(device: str = "auto", dtype: str = "auto", fast: bool = False) -> Placement:
    """`fast` picks the precision where `dtype` leaves it open."""
    where = find_device(device)
    if dtype == "auto":
        quickest = torch.int8 if where.type == "cpu" else torch.float16
        return Placement(where, quickest if fast else torch.float32)
    if dtype not in _DTYPES:
        raise OmtError(
            "There is no dtype {dtype!r}.",
            "Choose auto, float32, float16 or bfloat16.",
            dtype=dtype,
        )
    return Placement(where, _DTYPES[dtype])


def best_device() -> torch.device:
    """For work with no option --device. It needs operations that MPS may lack."""
    return find_device("cuda" if torch.cuda.is_available() else "cpu")
