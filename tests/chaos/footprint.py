"""What a process holds on to, and whether that grows."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Footprint(NamedTuple):
    # Anonymous memory, which leaves out the libraries' pages.
    kibibytes: float
    descriptors: float
    threads: float

    @classmethod
    def of(cls, pid: int) -> Footprint:
        folder = Path("/proc", str(pid))
        fields = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        memory = sum(int(fields[name].split()[0]) for name in ("RssAnon", "VmSwap"))
        return cls(memory, len(list((folder / "fd").iterdir())), int(fields["Threads"]))


def quarters(samples: Sequence[Footprint]) -> list[Footprint]:
    """The medians of each quarter of the samples."""
    parts = (samples[len(samples) * i // 4 : len(samples) * (i + 1) // 4] for i in range(4))
    return [Footprint(*map(median, zip(*part, strict=True))) for part in parts]


def growth(samples: Sequence[Footprint]) -> list[str]:
    """Names what has grown from the second quarter to the last. The first is for warming up."""
    _, early, _, late = quarters(samples)
    # The allocator's arenas grow in steps of up to 2 MiB, and gRPC's threads come and go.
    allowed = Footprint(early.kibibytes + 4096, early.descriptors + 2, early.threads + 2)
    return [
        f"{name} grew from {before:g} to {after:g}"
        for name, before, after, most in zip(Footprint._fields, early, late, allowed, strict=True)
        if after > most
    ]
