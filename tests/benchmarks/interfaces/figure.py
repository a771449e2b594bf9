"""What a timing gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Figure:
    # It names the small and the large size.
    group: str
    name: str
    small: float
    large: float
    unit: str


class Reading(NamedTuple):
    """Half of a figure."""

    name: str
    value: float
    unit: str = "ms"


def paired(group: str, small: Iterable[Reading], large: Iterable[Reading]) -> list[Figure]:
    # One list is whole before the other begins, so their processes never run side by side.
    return [
        Figure(group, one.name, one.value, other.value, one.unit)
        for one, other in zip(list(small), list(large), strict=True)
    ]
