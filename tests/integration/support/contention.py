"""Loads that have brought other graph sinks to a crawl. Each gives every partition's deltas."""

import random

from integration.support.deltas import Delta, edge

PARTITIONS = 4

type Load = list[list[Delta]]


def opposed_edges(prefix: str = "") -> Load:
    """4,000 edges among 20 nodes. Even partitions name the nodes ascending, and odd descending."""
    rng = random.Random(1)
    load: Load = [[] for _ in range(PARTITIONS)]
    for partition, deltas in enumerate(load):
        descending = partition % 2 == 1
        for _ in range(5):
            pairs = (sorted(rng.sample(range(20), 2), reverse=descending) for _ in range(200))
            for pair in sorted(pairs, reverse=descending):
                start, end = (f"{prefix}n{number:02}" for number in pair)
                deltas.append(edge(f"{prefix}e{partition}-{len(deltas)}", start, "LINKS", end))
    return load


def spokes(numbers: range) -> Load:
    """An edge from one hub to each of these leaves."""
    return _deal([edge(f"spoke{i}", "hub", "LINKS", f"leaf{i}") for i in numbers])


def parallel_edges(numbers: range) -> Load:
    """Edges that differ only in their ids."""
    return _deal([edge(f"parallel{i}", "hub", "LINKS", "twin") for i in numbers])


def _deal(deltas: list[Delta]) -> Load:
    return [deltas[partition::PARTITIONS] for partition in range(PARTITIONS)]
